"""Which of an item's captures answers a URL."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import unquote_to_bytes

from deposit.delivery import addresses as delivered
from deposit.models import Element, Item
from formats import urls

MAX_REDIRECTS = 10


def find(item: Item, readings: Sequence[str], at: datetime) -> Element | None:
    """The best capture of the first of these URLs that the item holds in any spelling."""
    for url in (spelling for reading in readings for spelling in delivered.spellings(reading)):
        key = urls.surt(url)
        captures = [e for e in item.elements.filter(key=Element.key_of(url)) if urls.surt(e.url) == key]
        if element := _choose(captures, url, at):
            return element
    return None


def destination(element: Element) -> Element:
    """The last capture that a browser reaches by following this one's redirects."""
    for _ in range(MAX_REDIRECTS):
        following = _redirects(element) and find(element.item, [element.location], element.captured_at)
        if not following:
            break
        element = following
    return element


def _choose(captures: list[Element], url: str, at: datetime) -> Element | None:
    def rank(element: Element) -> tuple[object, ...]:
        return (
            _plain(element.url) != _plain(url),
            element.url != url,
            element.captured_at != at,
            element.status >= 300,
            abs(element.captured_at - at),
            element.pk,
        )

    return min((e for e in captures if not _would_loop(e, url, captures)), key=rank, default=None)


def _would_loop(element: Element, url: str, captures: list[Element]) -> bool:
    """Whether it redirects within its own key, from `/a` to `/a/`, in a way that may come back to it."""
    if not _redirects(element) or urls.surt(element.location) != urls.surt(element.url):
        return False
    if _plain(element.url) != _plain(url):
        return True
    onward = {_plain(e.url): _plain(e.location) for e in captures if _redirects(e)}
    hop = _plain(element.location)
    for _ in range(MAX_REDIRECTS):
        if hop not in onward:
            return False
        hop = onward[hop]
    return True


def _redirects(element: Element) -> bool:
    return 300 <= element.status < 400 and bool(element.location)


def _plain(url: str) -> tuple[bytes, bytes]:
    # The server has undone the request's escapes, so they cannot count.
    path, _, query = url.partition("?")
    return unquote_to_bytes(path), unquote_to_bytes(query)
