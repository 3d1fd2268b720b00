import gzip
import zlib
from contextlib import suppress

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formats import charsets, codings, urls
from formats.http import parse_head

PACKERS = [
    ("gzip", gzip.compress),
    ("gzip", lambda data: gzip.compress(data[:5]) + gzip.compress(data[5:])),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=2)),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data), quality=2)),
]


@given(st.binary(), st.sampled_from([1, 30_000]), st.sampled_from(PACKERS), st.integers(1, 5000))
def test_a_content_coding_is_undone_however_the_body_is_cut(data, times, packer, step):
    packed = packer[1](data * times)
    chunks = [packed[start : start + step] for start in range(0, len(packed), step)]
    assert b"".join(codings.decoded(chunks, packer[0])) == data * times


@pytest.mark.parametrize("coding", ["gzip", "br", "UTF-8"])
def test_a_body_that_is_not_in_its_declared_coding_is_taken_as_it_is(coding):
    assert b"".join(codings.decoded([b"<html>", b"plain"], coding)) == b"<html>plain"


@pytest.mark.parametrize(("coding", "pack"), [PACKERS[0], PACKERS[4]])
def test_a_small_body_expands_a_piece_at_a_time(coding, pack):
    assert max(map(len, codings.decoded([pack(bytes(20 << 20))], coding))) < 1 << 20


@pytest.mark.parametrize(
    ("body", "header", "text"),
    [
        ("ação".encode("latin-1"), "text/html", "ação"),
        ("ação".encode(), "", "ação"),
        (b"\x93a\x94", "text/html; charset=ISO-8859-1", "“a”"),
        ("<meta charset=x-sjis>日本".encode("shift_jis"), "text/html; charset=nonsense", "日本"),
        ("<!-- <meta charset=koi8-r> --><meta charset=utf-16>é".encode(), "", "é"),
        ("é".encode("utf-16"), "text/html; charset=latin1", "é"),
    ],
)
def test_text_is_decoded_as_a_browser_would(body, header, text):
    assert charsets.decode(body, header).endswith(text)


def test_spellings_of_one_url_share_a_key():
    spellings = ["https://WWW.Example.org:443/É a/?b=2&a=1#x", "http://example.org/%C3%89%20%61?a=1&b=2"]
    assert {urls.surt(url) for url in spellings} == {"org,example)/%c3%89%20a?a=1&b=2"}


@given(st.text())
def test_a_key_is_one_word_of_ascii(text):
    for url in (text, f"http://{text}", f"http://h/{text}"):
        assert all("!" <= character <= "~" for character in urls.surt(url))


@given(st.sampled_from([b"", b"HTTP/1.1 302 \r\n", b"HTTP/1.0 200\n"]), st.binary())
def test_any_head_is_read_or_refused(start, rest):
    with suppress(ValueError):
        head = parse_head(start + rest)
        assert 100 <= head.status <= 999
        assert not set("\0\r\n") & set("".join(name + value for name, value in head.headers))


@given(
    st.sampled_from(["http://h/a/b?c/d", "https://u:p@H:443/a//", "http://h", "mailto:x", "nonsense"]),
    st.lists(st.sampled_from(["a", "b.c", ".", "..", "/", "?", "#", ":", "-", " ", "%2e", "http://"])).map(
        "".join
    ),
)
def test_the_short_cuts_resolve_a_link_as_the_parser_does(base, reference):
    assert urls.resolve(base, reference) == urls._resolve(base, reference, "utf-8")
