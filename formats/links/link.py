from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from formats import urls


class Hop(StrEnum):
    """How one URL leads to another."""

    # Somewhere a reader can go.
    LINK = "link"
    # Something a page needs in order to display.
    EMBED = "embed"
    REDIRECT = "redirect"


class Link(NamedTuple):
    url: str
    hop: Hop


@dataclass(frozen=True)
class Document:
    url: str
    body: bytes
    # The header, for its charset.
    content_type: str = ""


def resolved(base: str, references: Iterable[tuple[str, Hop]], encoding: str) -> Iterator[Link]:
    """Each distinct reference that is an http(s) URL, made absolute."""
    for reference, hop in dict.fromkeys(references):
        if url := urls.resolve(base, reference, encoding):
            yield Link(url, hop)
