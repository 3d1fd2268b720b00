import gzip

import pytest

from formats.warc import read_capture

HTTP = b"HTTP/1.1 200 OK\r\n\r\nhello"
HEAD = (
    b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.test/\r\nContent-Length: %d\r\n\r\n"
    % len(HTTP)
)
RECORD = gzip.compress(HEAD + HTTP + b"\r\n\r\n")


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
