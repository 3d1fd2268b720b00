"""The permanent repository: one OCFL object per publication and per deposited item."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from uuid import UUID

from django.conf import settings

from deposit.models import ArchiveFile, Event, Item, Publication
from deposit.permanent import records
from deposit.permanent.ocfl import StorageRoot, Version
from deposit.temporary import repository as temporary
from formats import warc


def root() -> StorageRoot:
    home = Path(settings.TOMBO_HOME)
    return StorageRoot(home / "permanent", staging=home / "staging")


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
    for file in item.archive_files.filter(size__gt=0):
        files[f"warc/{file.name}"] = _committed_bytes(file)
    _store(item.pk, files, cause=item.events.filter(kind=Event.Kind.ACCEPTED).latest("at"))


def warc_path(item_id: UUID, name: str) -> Path:
    return root().content_path(item_id.urn, f"warc/{name}")


def _store(subject: UUID, files: dict[str, Iterable[bytes]] | dict[str, list[bytes]], cause: Event) -> None:
    version = Version(files, message=cause.kind, user=cause.agent, user_address=settings.TOMBO_CONTACT_URL)
    root().store(subject.urn, version)


def _committed_bytes(file: ArchiveFile) -> Iterator[bytes]:
    with (temporary.folder(file.item_id) / file.name).open("rb") as source:
        yield from warc.intact_chunks(source, file.size)
