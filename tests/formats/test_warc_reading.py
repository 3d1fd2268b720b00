import gzip
from random import Random

import pytest

from formats.warc import read_capture

HTTP = b"HTTP/1.1 200 OK\r\n\r\nhello"
HEAD = (
    b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.test/\r\nContent-Length: %d\r\n\r\n"
    % len(HTTP)
)
RECORD = gzip.compress(HEAD + HTTP + b"\r\n\r\n")
CHUNKED = b"Transfer-Encoding: chunked\r\n"


def test_a_whole_record_is_read_at_its_offset(tmp_path):
    path = tmp_path / "whole.warc.gz"
    path.write_bytes(RECORD * 2)
    with path.open("rb") as file:
        assert b"".join(read_capture(file, len(RECORD)).payload()) == b"hello"


@pytest.mark.parametrize(
    "data",
    [b"", RECORD[:12], gzip.compress(HEAD), b"not a record\r\n"],
    ids=["empty", "cut early", "cut before the response", "garbage"],
)
def test_a_missing_record_is_an_error_that_names_the_file(tmp_path, data):
    path = tmp_path / "broken.warc.gz"
    path.write_bytes(data)
    with path.open("rb") as file, pytest.raises(OSError, match=r"broken\.warc\.gz"):
        read_capture(file, 0)


def record_of(head, body):
    block = b"HTTP/1.1 200 OK\r\n" + head + b"\r\n" + body
    return gzip.compress(HEAD.replace(b"%d" % len(HTTP), b"%d" % len(block)) + block + b"\r\n\r\n")


def payload_of(tmp_path, data):
    path = tmp_path / "some.warc.gz"
    path.write_bytes(data)
    with path.open("rb") as file:
        return b"".join(read_capture(file, 0).payload())


@pytest.mark.parametrize("head", [b"", CHUNKED])
def test_a_record_that_is_cut_in_its_body_is_an_error_and_not_a_short_file(tmp_path, head):
    record = record_of(head, b"30d40\r\n" + Random(1).randbytes(200_000) + b"\r\n0\r\n\r\n")
    with pytest.raises(OSError, match=r"some\.warc\.gz is cut short"):
        payload_of(tmp_path, record[:150_000])


@pytest.mark.parametrize(
    "body", [b"", b"<p>Hello", b"12\n34\n", b"1\r\n22\r\n333\r\n", b"0\n", b"20240101\n1\n"]
)
def test_a_body_whose_chunks_were_already_undone_is_taken_as_it_is(tmp_path, body):
    assert payload_of(tmp_path, record_of(CHUNKED, body)) == body


def test_chunks_of_any_size_are_joined(tmp_path):
    pieces = [Random(size).randbytes(size) for size in (200_000, 1, 65_536, 70_000)]
    body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n\r\n"
    assert payload_of(tmp_path, record_of(CHUNKED, body)) == b"".join(pieces)
