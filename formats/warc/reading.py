from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from isal import isal_zlib
from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from formats import chunks, codings
from formats.http import Head


@dataclass(kw_only=True)
class Capture(Head):
    """An archived response. Its body can be read once, while its file is open."""

    stream: Any

    def payload(self) -> Iterator[bytes]:
        """The body without its transfer coding, still in its content coding."""
        return filter(None, chunks.joined(self.stream) if self.chunked else chunks.pieces(self.stream))

    def content(self) -> Iterator[bytes]:
        """The file as a reader would save it."""
        return codings.decoded(self.payload(), self.header("Content-Encoding"))

    def read(self, limit: int) -> bytes:
        """At most `limit` bytes of `content`."""
        body = bytearray()
        for chunk in self.content():
            body += chunk
            if len(body) >= limit:
                break
        return bytes(body[:limit])


class _Block:
    """What is left of a record. warcio takes the end of a cut file for the end of the record."""

    def __init__(self, stream: Any, file: BinaryIO, offset: int) -> None:
        self._stream, self._file, self._offset = stream, file, offset

    def read(self, size: int) -> bytes:
        data: bytes = self._stream.read(size)
        return self._checked(data, ended=len(data) < size)

    def readline(self, size: int) -> bytes:
        line: bytes = self._stream.readline(size)
        return self._checked(line, ended=not line)

    def _checked(self, data: bytes, *, ended: bool) -> bytes:
        if ended and (missing := getattr(self._stream, "limit", 0)):
            lack = f"the record at offset {self._offset} lacks {missing} bytes"
            raise OSError(f"{self._file.name} is cut short or damaged: {lack}")
        return data


def read_capture(file: BinaryIO, offset: int) -> Capture:
    """The response at `offset`. Raises OSError if none begins there, and so does its body if it is cut."""
    file.seek(offset)
    try:
        head = (record := next(ArchiveIterator(file, block_size=codings.CHUNK))).http_headers
    except (StopIteration, EOFError, ArchiveLoadFailed) as error:
        raise OSError(f"{file.name} is cut short or damaged: no record at offset {offset}") from error
    if head is None:
        raise OSError(f"{file.name} has no HTTP response at offset {offset}")
    status, _, reason = " ".join(head.statusline.split()).partition(" ")
    return Capture(int(status), reason, head.headers, stream=_Block(record.raw_stream, file, offset))


def intact_chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """The first `size` bytes of a WARC. Raises OSError unless they are whole records with good checksums."""
    inflater, left = isal_zlib.decompressobj(31), size
    try:
        while left and (chunk := file.read(min(left, codings.CHUNK))):
            left -= len(chunk)
            data = chunk
            while data:
                if inflater.eof:
                    inflater = isal_zlib.decompressobj(31)
                inflater.decompress(data)
                data = inflater.unused_data
            yield chunk
    except isal_zlib.IsalError as error:  # type: ignore[misc]
        raise OSError(f"{file.name} is damaged before offset {size - left}: {error}") from error
    if left or not inflater.eof:
        raise OSError(f"{file.name} is cut short or damaged: {size} bytes of whole records were expected")
