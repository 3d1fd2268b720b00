"""One search by one reader, from what they typed to the hits that they may see."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.utils.translation import gettext as _
from psycopg2.errors import QueryCanceled

from deposit.errors import Refused
from deposit.models import Element
from formats import timestamps
from formats.text.document import clean
from purl.rights import Reader
from search.models import Text
from search.query import parsing, ranking, snippets

PAGE_SIZE = 10
MAX_PAGE_SIZE = 1000
MAX_PAGE = 10_000
SECONDS = 10.0


class TooSlow(Refused):
    """The search ran into its time limit."""


@dataclass(frozen=True)
class Hit:
    """A URL, shown by its latest matching version. The dates span all its matching versions."""

    element: Element
    title: str
    snippet: snippets.Snippet
    first_seen: datetime
    last_seen: datetime
    versions: int
    other_urls: int

    @property
    def replay_url(self) -> str:
        element = self.element
        return f"{settings.TOMBO_REPLAY_URL}/{element.item_id}/{element.timestamp}/{element.url}"

    def as_json(self) -> dict[str, Any]:
        return {
            "url": self.element.url,
            "title": self.title,
            "urn": self.element.item.urn,
            "first_seen": timestamps.compact(self.first_seen),
            "last_seen": timestamps.compact(self.last_seen),
            "versions": self.versions,
            "replay_url": self.replay_url,
            "snippet": str(self.snippet.html()),
        }


@dataclass(frozen=True)
class Results:
    total: int
    hits: list[Hit]

    def as_json(self) -> dict[str, Any]:
        return {"total": self.total, "hits": [hit.as_json() for hit in self.hits]}


def search(typed: str, reader: Reader, *, limit: int = PAGE_SIZE, page: int = 1) -> Results:
    """Raises BadQuery or TooSlow, with a message for the reader."""
    if not 1 <= limit <= MAX_PAGE_SIZE:
        raise parsing.BadQuery(_("The limit must be a number from 1 to %d.") % MAX_PAGE_SIZE)
    if not 1 <= page <= MAX_PAGE:
        raise parsing.BadQuery(_("The page must be a number from 1 to %d.") % MAX_PAGE)
    query = parsing.parse(typed)
    with _time_limit():
        collection = ranking.Collection.measure()
        total, matches = ranking.rank(query, reader, collection, limit=limit, offset=(page - 1) * limit)
        return Results(total, list(_hits(matches, query, collection)))


@contextmanager
def _time_limit() -> Iterator[None]:
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL statement_timeout = %s", [round(SECONDS * 1000)])
            # Compiling these queries takes longer than running them.
            cursor.execute("SET LOCAL jit = off")
            yield
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled):
            raise
        raise TooSlow(_("This search took too long and was stopped. Try fewer or rarer words.")) from error


def _hits(
    matches: list[ranking.Match], query: parsing.Query, collection: ranking.Collection
) -> Iterator[Hit]:
    texts = Text.objects.in_bulk([match.text_id for match in matches])
    shown = snippets.snippets(texts.values(), query.wanted, collection.languages)
    elements = Element.objects.select_related("item__name", "item__publication").in_bulk(
        [match.element_id for match in matches]
    )
    for match in matches:
        text, element = texts[match.text_id], elements[match.element_id]
        yield Hit(
            element=element,
            title=text.title or _file_name(element.url),
            snippet=shown.get(text.pk, snippets.Snippet()),
            first_seen=match.first_seen,
            last_seen=match.last_seen,
            versions=match.versions,
            other_urls=match.urls - 1,
        )


def _file_name(url: str) -> str:
    return clean(unquote(url.partition("?")[0].rstrip("/").rpartition("/")[2])) or url
