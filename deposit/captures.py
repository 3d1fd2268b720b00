"""Reading what an element holds, from whichever repository has it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from deposit.models import Element, Item
from deposit.permanent import repository as permanent
from deposit.temporary import repository as temporary
from formats import warc


@contextmanager
def open_capture(element: Element) -> Iterator[warc.Capture]:
    """The archived response. This checks no rights."""
    with _open_warc(element) as file:
        yield warc.read_capture(file, element.offset)


def _open_warc(element: Element) -> BinaryIO:
    if element.item.state != Item.State.DEPOSITED:
        try:
            return (temporary.folder(element.item_id) / element.warc).open("rb")
        except FileNotFoundError:
            pass  # It may have been deposited since its row was read.
    return permanent.warc_path(element.item_id, element.warc).open("rb")
