"""The URLs that a document refers to."""

from collections.abc import Callable, Iterable

from formats.links.css import css_links, css_urls
from formats.links.html import html_links, srcset_urls
from formats.links.link import Document, Hop, Link

__all__ = ["Document", "Hop", "Link", "css_urls", "finder", "srcset_urls"]

Finder = Callable[[Document], Iterable[Link]]

_FINDERS: dict[str, Finder] = {
    "text/html": html_links,
    "application/xhtml+xml": html_links,
    "image/svg+xml": html_links,
    "text/css": css_links,
}


def finder(media_type: str) -> Finder | None:
    """The function that finds the links in documents of this type, if they can have any."""
    return _FINDERS.get(media_type)
