"""Reading a WARC that somebody else wrote: every whole record, and the place of every fault.

warcio stops at the first fault, and takes a record that is cut off for a whole one.
"""

import base64
import hashlib
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from formats.phrases import phrase as _
from formats.warc.unpacked import CHUNK, Damage, Unpacked

# A transfer in text mode doubles each CR.
_BEGINNING = re.compile(rb"WARC/\d\.\d\d?\r{0,2}\n")
_BLANK_LINE = re.compile(rb"\n\r{0,2}\n")
_END = b"\r\n\r\n"
_MAX_HEADER = 1 << 18
# How far from its declared end a record's real end is looked for.
_SLACK = 1024
# At the end of a file, a length that overshoots by more than this means that the record is cut off.
_OVERSHOOT = 16


@dataclass
class Record:
    offset: int
    # Names are in lower case.
    fields: dict[str, str]
    # Valid until the next record is read.
    block: IO[bytes]

    def field(self, name: str) -> str:
        return self.fields.get(name.lower(), "")


def is_warc(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_BEGINNING.search(Unpacked(file, lambda size: None).peek(64)))


def records(path: Path, scratch: Path, spend: Callable[[int], None]) -> Iterator[Record | Damage]:
    """`spend` is told of all that is inflated, and may raise to end a bomb."""
    with path.open("rb") as file:
        source = Unpacked(file, spend)
        while True:
            yield from _skip_to_record(source)
            if source.peek(1):
                with tempfile.SpooledTemporaryFile(4 << 20, dir=str(scratch)) as block:
                    yield from _record(source, block)
            elif damage := source.resume():
                yield damage
            else:
                return


def matches(declared: str, body: IO[bytes]) -> bool:
    """Whether the rest of `body` has that digest, in any usual spelling. Unknown algorithms pass."""
    algorithm, _colon, value = declared.partition(":")
    if (algorithm := algorithm.lower().replace("-", "")) not in ("md5", "sha1", "sha256", "sha512"):
        return True
    digest = hashlib.new(algorithm)
    while chunk := body.read(CHUNK):
        digest.update(chunk)
    encodings = (base64.b16encode, base64.b32encode, base64.b64encode, base64.urlsafe_b64encode)
    return any(
        value.upper().rstrip("=") == e(digest.digest()).decode().upper().rstrip("=") for e in encodings
    )


def _skip_to_record(source: Unpacked) -> Iterator[Damage]:
    if _BEGINNING.match(source.peek(16)):
        return
    offset, stray = source.offset, False
    while window := source.peek(CHUNK):
        found = _BEGINNING.search(window)
        skipped = source.read(found.start() if found else max(len(window) - 16, 16))
        stray = stray or bool(skipped.strip(b"\r\n\0"))
        if found:
            break
    if stray:
        yield Damage(offset, _("there are bytes that belong to no record"))


def _record(source: Unpacked, block: IO[bytes]) -> Iterator[Record | Damage]:
    offset = source.offset
    blank = _BLANK_LINE.search(source.peek(4096)) or _BLANK_LINE.search(source.peek(_MAX_HEADER))
    fields = _fields(source.read(blank.end() if blank else _MAX_HEADER))
    length = fields.get("content-length", "")
    if not (blank and length.isascii() and length.isdigit() and len(length) < 20):
        yield Damage(offset, _("a record has no whole header with a length, and was left out"))
        return
    left = int(length)
    while left > _SLACK and (chunk := source.read(min(left - _SLACK, CHUNK))):
        left -= block.write(chunk)
    window = source.peek(min(left, _SLACK) + _SLACK)
    if not (ending := _ending(window, left, at_end=len(window) < left + _SLACK)):
        source.read(len(window))
        cause = source.resume()
        problem = cause.problem if cause else _("the file is cut short")
        yield Damage(offset, _("%(problem)s, and a record was lost", problem=problem))
        return
    end, following = ending
    block.write(source.read(following)[:end])
    block.seek(0)
    if end != left:
        by = f"{left - end:+}"
        yield Damage(offset, _("a record's Content-Length is off by %(by)s; the record was kept", by=by))
    elif window[end:following] != _END:
        yield Damage(offset, _("a record is not followed by two line ends; it was kept"))
    yield Record(offset, fields, block)


def _ending(window: bytes, declared: int, *, at_end: bool) -> tuple[int, int] | None:
    """Where in the window the block ends, and where the next record begins. None if it is cut off."""
    starts = [match.start() for match in _BEGINNING.finditer(window)]
    if at_end and (
        len(window) >= declared or (window.endswith(_END) and declared - len(window) < _OVERSHOOT)
    ):
        starts.append(len(window))
    for start in starts:
        if start >= declared and not window[declared:start].strip(b"\r\n"):
            return declared, start
    closed = [start for start in starts if window[:start].endswith(_END)]
    # A sound end before bytes that are no record is not a wrong length.
    if closed and window[declared : declared + len(_END)] != _END:
        start = min(closed, key=lambda start: abs(start - declared))
        return start - len(_END), start
    if len(window) < declared:
        return None
    return declared, declared + (len(_END) if window[declared:].startswith(_END) else 0)


def _fields(header: bytes) -> dict[str, str]:
    fields: dict[str, str] = {}
    for line in re.sub(rb"\r?\n[ \t]+", b" ", header.replace(b"\0", b"")).splitlines()[1:]:
        try:
            name, _colon, value = line.decode().partition(":")
        except UnicodeDecodeError:
            name, _colon, value = line.decode("latin-1").partition(":")
        fields.setdefault(name.strip().lower(), value.strip())
    return fields
