"""The WARC files of an item while it is collected.

Each is written by one lease only. Its row holds the size that is committed; a crash leaves a tail
beyond that, which the next lease cuts off.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from django.utils import timezone

from deposit.models import ArchiveFile, Item
from deposit.temporary import repository
from formats import timestamps
from formats.durable import make_folders, sync_folder
from formats.warc import writing

# ISO 28500 annex C suggests a gigabyte.
TARGET_SIZE = 10**9


class Segments:
    """Appends records to an item's WARCs. For one thread at a time."""

    def __init__(self, item_id: UUID, about: Mapping[str, str], resume: str = "") -> None:
        self._item_id, self._about = item_id, about
        self.folder = repository.folder(item_id)
        make_folders(self.folder)
        # A pruning may have rewritten it since.
        self.name = resume if resume and (self.folder / resume).exists() else ""
        self._size = (self.folder / resume).stat().st_size if self.name else 0
        self._descriptor: int | None = None
        self._grown: dict[str, int] = {}

    def append(self, *records: Iterable[bytes]) -> tuple[str, int, int]:
        """Write compressed records, all or none. Gives the file, offset and length of the first."""
        if not self.name or self._size >= TARGET_SIZE:
            self._begin()
        return self._write(records)

    def take_grown(self) -> dict[str, int]:
        """The sizes that changed since the last call, for `commit`."""
        grown, self._grown = self._grown, {}
        return grown

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _begin(self) -> None:
        self.close()
        now = timezone.now()
        self.name = f"{timestamps.compact(now)}-{self._item_id.hex[:8]}-{os.urandom(4).hex()}.warc.gz"
        self._size = 0
        try:
            self._write([writing.warcinfo(self.name, now, self._about).compressed()])
        except OSError:
            self.close()
            self.name = ""
            raise

    def _write(self, records: Iterable[Iterable[bytes]]) -> tuple[str, int, int]:
        if self._descriptor is None:
            # In append mode, a writer that has lost its lease can only add to the tail.
            self._descriptor = os.open(self.folder / self.name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
        try:
            lengths = [sum(_write_all(self._descriptor, chunk) for chunk in record) for record in records]
        except BaseException:
            os.ftruncate(self._descriptor, self._size)
            raise
        offset, self._size = self._size, self._size + sum(lengths)
        self._grown[self.name] = self._size
        return self.name, offset, lengths[0]


def commit(item_id: UUID, sizes: Mapping[str, int]) -> None:
    """Make the bytes durable, then record their sizes in the caller's transaction."""
    folder = repository.folder(item_id)
    for name, size in sizes.items():
        with (folder / name).open("rb") as file:
            os.fsync(file.fileno())
        if not ArchiveFile.objects.filter(item=item_id, name=name).update(size=size):
            sync_folder(folder)
            ArchiveFile.objects.create(item_id=item_id, name=name, size=size)


def cut_tails(item: Item) -> None:
    """Drop whatever was written but never committed. Only the lease's holder may call this."""
    sizes = dict(item.archive_files.values_list("name", "size"))
    for path in repository.folder(item.pk).glob("*.warc.gz"):
        with suppress(FileNotFoundError):
            _cut(path, sizes.get(path.name))


def _cut(path: Path, size: int | None) -> None:
    if size is None:
        path.unlink()
    elif path.stat().st_size > size:
        os.truncate(path, size)


def _write_all(descriptor: int, data: bytes) -> int:
    left = memoryview(data)
    while left:
        left = left[os.write(descriptor, left) :]
    return len(data)
