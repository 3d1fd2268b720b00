"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

# A spreadsheet may skip blanks and control characters before it looks for a formula's first sign.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]")
# Where the list separator is a semicolon or a tab, a cell begins after each of those too.
_INNER_FORMULA = re.compile(r"([;\t\r\n])(?=[\s\"]{0,20}[=+\-@＝＋－＠])")
_CHUNK = 64 * 1024


def csv_chunks(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """RFC 4180, a piece at a time. Text that would be read as a formula gets an apostrophe before it."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in rows:
        writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in row)
        if buffer.tell() >= _CHUNK:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def _inert(text: str) -> str:
    text = _INNER_FORMULA.sub(r"\1'", text)
    return f"'{text}" if _FORMULA.match(text) else text
