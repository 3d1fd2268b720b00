"""The gaps of a delivered site. No crawl has followed its links, so its first pages are read for them."""

from contextlib import suppress
from itertools import islice

from deposit.checks import pages
from deposit.checks.gaps import MAX_GAPS
from deposit.models import Element, Gap, Item
from formats import links, urls
from formats.links import Hop

MAX_DOCUMENTS = 300


def gaps_of(item: Item) -> list[Gap]:
    documents = item.elements.filter(status=200, mime__in=[*pages.TYPES, "text/css"])
    entry = documents.filter(key=Element.key_of(item.entry_url))[:1]
    wanted: dict[str, Gap] = {}
    for element in [*entry, *documents.order_by("pk")[:MAX_DOCUMENTS]]:
        for url, hop in _links(element):
            if hop == Hop.EMBED or (hop == Hop.LINK and urls.host(url) == urls.host(element.url)):
                gap = Gap(item=item, url=url, via=element.url, embedded=hop == Hop.EMBED, status=404)
                wanted.setdefault(url, gap)
    keys = {url: _keys(url) for url in wanted}
    named = {key for spellings in keys.values() for key in spellings}
    held = set(item.elements.filter(key__in=named, status__lt=400).values_list("key", flat=True))
    return list(islice((gap for url, gap in wanted.items() if held.isdisjoint(keys[url])), MAX_GAPS))


def _keys(url: str) -> list[str]:
    """As leniently as replay looks. A folder of files has no queries: `site.css?v=2` is `site.css`."""
    return [Element.key_of(url), Element.key_of(url.partition("?")[0])]


def _links(element: Element) -> list[links.Link]:
    with suppress(links.Unreadable):
        if find := links.finder(element.mime):
            return list(find(links.Document(element.url, *pages.content_of(element))))
    return []
