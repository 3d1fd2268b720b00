"""The bytes of somebody else's archive file: plain, or gzipped by record, as a whole or anyhow."""

import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from formats.phrases import phrase as _

CHUNK = 1 << 16
_GZIP = b"\x1f\x8b\x08"


@dataclass(frozen=True)
class Damage:
    # In a gzipped file, that of the gzip member.
    offset: int
    problem: str


class Unpacked:
    """Reads as if the file ended at each broken gzip member. `resume` goes on behind it."""

    def __init__(self, file: BinaryIO, spend: Callable[[int], None]) -> None:
        self._gzipped = file.read(len(_GZIP)) == _GZIP
        file.seek(0)
        self._pieces = _inflated(file) if self._gzipped else _plain(file)
        self._spend = spend
        self._buffer, self._position = bytearray(), 0
        # Where each buffered piece ends in the unpacked bytes, and its member's offset in the file.
        self._origins: deque[tuple[int, int]] = deque()
        self.damage: Damage | None = None

    @property
    def offset(self) -> int:
        """Of the next byte, once it has been peeked at."""
        return self._origins[0][1] if self._gzipped and self._origins else self._position

    def peek(self, size: int) -> bytes:
        while len(self._buffer) < size and not self.damage and (piece := next(self._pieces, None)):
            if isinstance(piece, Damage):
                self.damage = piece
                break
            self._buffer += piece[1]
            self._origins.append((self._position + len(self._buffer), piece[0]))
            if self._gzipped:
                self._spend(len(piece[1]))
        return bytes(self._buffer[:size])

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        del self._buffer[:size]
        self._position += len(data)
        while self._origins and self._origins[0][0] <= self._position:
            self._origins.popleft()
        return data

    def resume(self) -> Damage | None:
        damage, self.damage = self.damage, None
        return damage


Piece = tuple[int, bytes]


def _plain(file: BinaryIO) -> Iterator[Piece | Damage]:
    while chunk := file.read(CHUNK):
        yield 0, chunk


def _inflated(file: BinaryIO) -> Iterator[Piece | Damage]:
    start: int | None = 0
    while start is not None:
        try:
            end = yield from _member(file, start)
        except (zlib.error, EOFError) as error:
            cut = isinstance(error, EOFError)
            yield Damage(start, _("the file is cut short") if cut else _("a gzip member is corrupt"))
            start = _next_member(file, start + 1)
            continue
        file.seek(end)
        following = file.read(len(_GZIP))
        if following.strip(b"\0\r\n") and following != _GZIP:
            yield Damage(end, _("there are bytes that are not gzip"))
        start = end if following == _GZIP else _next_member(file, end)


def _member(file: BinaryIO, start: int) -> Generator[Piece, None, int]:
    file.seek(start)
    inflater, held = zlib.decompressobj(31), b""
    while not inflater.eof:
        data = inflater.unconsumed_tail or file.read(CHUNK // 4)
        # The last piece waits for the member's checksum, so that a corrupt record never looks whole.
        piece = inflater.decompress(data, CHUNK)
        if held and (piece or not data):
            yield start, held
            held = b""
        held += piece
        if not data and not piece:
            raise EOFError
    end = file.tell() - len(inflater.unused_data)
    if held:
        yield start, held
    return end


def _next_member(file: BinaryIO, start: int) -> int | None:
    """The next member that begins a record. Payloads hold gzip streams too."""
    while file.seek(start) >= 0 and len(window := file.read(CHUNK)) >= len(_GZIP):
        if (found := window.find(_GZIP)) < 0:
            start += len(window) - len(_GZIP) + 1
            continue
        file.seek(start + found)
        try:
            if zlib.decompressobj(31).decompress(file.read(4096), 16).lstrip().startswith(b"WARC/"):
                return start + found
        except zlib.error:
            pass
        start += found + 1
    return None
