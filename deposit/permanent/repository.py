"""The permanent repository: one OCFL object per publication and per deposited item."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

from django.conf import settings

from deposit.models import ArchiveFile, Event, ImportFile, Item, Publication
from deposit.models.element import ORIGINALS
from deposit.permanent import records
from deposit.permanent.ocfl import Inventory, Replace, StorageRoot
from deposit.permanent.ocfl import Replacement as Replacement
from deposit.permanent.ocfl import Version as Version
from deposit.temporary import repository as temporary
from formats import warc


def root() -> StorageRoot:
    return _root_in(Path(settings.TOMBO_HOME))


def store_publication(publication: Publication) -> None:
    files = {"publication.json": [records.publication_json(publication)]}
    _store(publication.pk, files, cause=publication.events.filter(item=None).latest("at"))


def store_item(item: Item) -> None:
    """Write the first version of an accepted item, unless an earlier attempt did."""
    if root().inventory(item.pk.urn):
        root().unstage(item.pk.urn)
        return
    files: dict[str, Iterable[bytes]] = {
        "item.json": [records.item_json(item)],
        "index.cdxj": records.index_cdxj(item),
    }
    for file in item.archive_files.filter(size__gt=0).exclude(name__startswith=ORIGINALS):
        files[f"warc/{file.name}"] = _committed_bytes(file)
    folder = temporary.folder(item.pk)
    imported = item.import_files.filter(state=ImportFile.State.IMPORTED)
    for original in imported.filter(path__in=item.archive_files.values("name")):
        files[original.path] = _unaltered(folder / original.path, original.sha256)
    for path in (folder / "original").rglob("*"):
        if path.is_file():
            files.setdefault(path.relative_to(folder).as_posix(), _bytes_of(path))
    _store(item.pk, files, cause=item.events.filter(kind=Event.Kind.ACCEPTED).latest("at"))


def revise_item(item: Item) -> None:
    changes = item.events.exclude(kind__in=[Event.Kind.DEPOSITED, Event.Kind.JOB_FAILED])
    _store(item.pk, {"item.json": [records.item_json(item)]}, cause=changes.latest("at"), carry_over=True)


def store_record(subject_id: UUID, name: str, content: bytes, cause: Event) -> None:
    """A new version of an object that holds one file."""
    _store(subject_id, {name: [content]}, cause=cause)


def inventory(subject_id: UUID) -> Inventory | None:
    return root().inventory(subject_id.urn)


def open_file(subject_id: UUID, logical_path: str, version: str | None = None) -> BinaryIO:
    """A seekable file of the newest version, or of one such as `v1`."""
    return root().content_path(subject_id.urn, logical_path, version).open("rb")


def purge(subject_id: UUID, *, replace: Replace, version: Version) -> None:
    """Rewrite every version through `replace`, then add `version`. Safe to kill and run again."""
    root().purge(subject_id.urn, replace, version)


def is_everywhere(subject_id: UUID) -> bool:
    """Whether every replica holds the object as it now is, and nothing of what a purge removed."""
    return inventory(subject_id) is not None


def is_behind(item: Item) -> bool:
    """Whether an item's own access was changed after its record was written."""
    stored = json.loads(root().content_path(item.pk.urn, "item.json").read_bytes())["events"]
    kinds = [Event.Kind.ACCESS_CHANGED, Event.Kind.WITHDRAWN]
    return item.events.filter(kind__in=kinds).count() > sum(event["kind"] in kinds for event in stored)


def warc_path(item_id: UUID, name: str) -> Path:
    return root().content_path(item_id.urn, _logical(name))


def open_warc(item_id: UUID, name: str) -> BinaryIO:
    """A WARC's name is never given to other bytes, so one that is in the first version needs no inventory."""
    try:
        return open(_first_version(settings.TOMBO_HOME, item_id) + _logical(name), "rb", buffering=0)
    except FileNotFoundError:
        return warc_path(item_id, name).open("rb")


@lru_cache(maxsize=4096)
def _first_version(home: str, item_id: UUID) -> str:
    """It follows from the arguments alone, so it cannot go stale."""
    return f"{_root_in(Path(home)).object_path(item_id.urn)}/v1/content/"


def _logical(name: str) -> str:
    return name if name.startswith(ORIGINALS) else f"warc/{name}"


def _root_in(home: Path) -> StorageRoot:
    return StorageRoot(home / "permanent", staging=home / "staging")


def _store(
    subject: UUID, files: Mapping[str, Iterable[bytes]], cause: Event, carry_over: bool = False
) -> None:
    version = Version(files, cause.kind, cause.agent, settings.TOMBO_CONTACT_URL, carry_over=carry_over)
    root().store(subject.urn, version)


def _committed_bytes(file: ArchiveFile) -> Iterator[bytes]:
    with (temporary.folder(file.item_id) / file.name).open("rb") as source:
        yield from warc.intact_chunks(source, file.size)


def _unaltered(path: Path, sha256: str) -> Iterator[bytes]:
    """An imported file may be plain, or have come damaged, so only its checksum can vouch for it."""
    digest = hashlib.sha256()
    for chunk in _bytes_of(path):
        digest.update(chunk)
        yield chunk
    if digest.hexdigest() != sha256:
        raise OSError(f"{path} has changed since it was imported")


def _bytes_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as source:
        while chunk := source.read(1 << 20):
            yield chunk
