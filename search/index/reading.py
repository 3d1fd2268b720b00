"""Finding out what text an item's files have, parsing only bytes that were never seen before."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models.functions import Lower

from deposit.captures import open_capture
from deposit.models import Element, Item
from formats.text.document import Document, Unreadable
from formats.text.extractor import MAX_SIZE, Extractor
from formats.text.kinds import MEDIA_TYPES, Kind, kind_of
from search.models import Extraction

# A batch is saved in one transaction, and ends at whichever of these comes first.
BATCH_FILES = 200
BATCH_CHARACTERS = 4_000_000
BATCH_SECONDS = 3

# A file's SHA-256, and what it was read as.
Source = tuple[str, str]


@dataclass
class Batch:
    elements: list[tuple[Element, Source]] = field(default_factory=list)
    # Of the sources that were read before: the id of their text.
    known: dict[Source, int] = field(default_factory=dict)
    fresh: dict[Source, Document] = field(default_factory=dict)
    problems: dict[Source, str] = field(default_factory=dict)


def unread(item_id: UUID) -> Iterator[tuple[Element, Kind]]:
    """The item's documents that have no sighting yet."""
    item = Item.objects.get(pk=item_id)
    elements = (
        item.elements.alias(type=Lower("mime"))
        .filter(status=200, type__in=MEDIA_TYPES, sighting=None)
        .exclude(url__regex=r"^[^/]*//[^/]*/robots\.txt$")
        .order_by("pk")
    )
    last = 0
    while page := list(elements.filter(pk__gt=last)[:2000]):
        last = page[-1].pk
        yield from ((element, kind) for element in page if (kind := kind_of(element.mime, element.url)))


def read(files: list[tuple[Element, Kind]], extractor: Extractor) -> Batch:
    """The texts of the first of these files: as many as make a batch, and at least one."""
    batch, characters, deadline = Batch(), 0, time.monotonic() + BATCH_SECONDS
    for seen in Extraction.objects.filter(sha256__in={element.sha256 for element, _ in files}):
        batch.known[seen.sha256, seen.kind] = seen.text_id
        batch.problems[seen.sha256, seen.kind] = seen.problem
    for element, kind in files:
        source = (element.sha256, kind.value)
        batch.elements.append((element, source))
        if source not in batch.known and source not in batch.fresh:
            batch.fresh[source], batch.problems[source] = _extract(element, kind, extractor)
            characters += len(batch.fresh[source].body)
        if characters > BATCH_CHARACTERS or time.monotonic() > deadline:
            break
    return batch


def _extract(element: Element, kind: Kind, extractor: Extractor) -> tuple[Document, str]:
    if element.size > MAX_SIZE:
        return Document(), f"it is larger than {MAX_SIZE >> 20} MB"
    with open_capture(element) as capture:
        content = capture.read(MAX_SIZE)
    content_type, language = capture.header("Content-Type"), capture.header("Content-Language")
    try:
        return extractor.extract(kind, content, content_type, language), ""
    except Unreadable as error:
        return Document(), str(error)
