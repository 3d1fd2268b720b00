"""Turning a response into WARC records, an element and links. This runs off the event loop."""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from deposit.captures import open_capture
from deposit.models import Element, Finding
from deposit.registry.rules import Rules
from formats import links, media, urls
from formats.http import Head
from formats.links import Hop, Link
from formats.links.html import refresh_url
from formats.warc import writing
from harvester.causes import Cause, Missed
from harvester.crawling import revisits
from harvester.crawling.journal import Entry
from harvester.fetching.client import Exchange
from harvester.fetching.redaction import redacted

logger = logging.getLogger(__name__)

# A parsed page takes about ten times its size in memory.
MAX_PARSED = 16 << 20
# No real file of this size is compressed this well.
BOMB_SIZE = 64 << 20
BOMB_RATIO = 200


@dataclass
class Content:
    head: Head
    mime: str
    size: int
    sha256: str
    # The beginning of the file, if it can have links.
    start: bytes = b""


def received(exchange: Exchange, rules: Rules) -> Content:
    wire_size = exchange.body.seek(0, 2)
    content_type = exchange.head.header("Content-Type")
    sha256, size, start, mime = hashlib.sha256(), 0, [], ""
    for chunk in filter(None, exchange.capture().content()):
        mime = mime or media.identify(chunk, content_type, exchange.url)
        if size < MAX_PARSED and links.finder(mime):
            start.append(chunk)
        sha256.update(chunk)
        size += len(chunk)
        if size > BOMB_SIZE and size > BOMB_RATIO * wire_size:
            raise Missed(Cause.BOMB, f"{wire_size} bytes expand to over {size}")
        if size > rules.max_file_bytes:
            raise Missed(Cause.TOO_LARGE, f"over {rules.max_file_bytes} bytes")
    return Content(
        exchange.head, mime or media.declared(content_type), size, sha256.hexdigest(), b"".join(start)
    )


def stored(element: Element) -> Content:
    """Call it in a database thread."""
    if element.status == 200 and not links.finder(element.mime):
        return Content(Head(200, "", []), element.mime, element.size, element.sha256)
    with open_capture(element) as capture:
        return Content(capture, element.mime, element.size, element.sha256, capture.read(MAX_PARSED))


def record(exchange: Exchange, content: Content, earlier: Element | None) -> Entry:
    """For a 304, `content` is that of `earlier`."""
    element, head = _element(exchange, content), redacted(exchange.raw_head)
    not_modified = earlier is not None and content.head is not exchange.head
    if earlier and (not_modified or revisits.is_same(earlier, content.sha256, exchange.head)):
        element |= revisits.reference(earlier)
        if not_modified:
            element |= {"validator": earlier.validator, "packing": earlier.packing}
        original = writing.Original(element["source_url"], element["source_at"], earlier.payload_digest)
        answer = writing.revisit(exchange.url, exchange.at, head, original, not_modified=not_modified)
    else:
        answer = writing.response(exchange.url, exchange.at, head, exchange.body, exchange.address)
        element["payload_digest"] = answer.fields["WARC-Payload-Digest"]
    request = writing.request(answer, redacted(exchange.request))
    entry = with_links(exchange.url, content)
    entry.records, entry.element = [_prepared(answer), _prepared(request)], element
    return entry


def with_links(url: str, content: Content) -> Entry:
    head, found = content.head, []
    entry = Entry(links=found)
    refresh = refresh_url(head.header("Refresh"))
    if target := head.location(url) or (refresh and urls.resolve(url, refresh)):
        found.append(Link(target, Hop.REDIRECT))
    finder = links.finder(content.mime)
    # An error page's links are the site's furniture, and relative ones lead to more error pages.
    if not finder or head.status >= 300:
        return entry
    try:
        found += finder(links.Document(url, content.start, head.header("Content-Type")))
    except Exception as error:
        logger.exception("No links from %s", url)
        message = _("This file was captured, but its links could not be read: %s") % type(error).__name__
        entry.findings = [Finding(code="links-unread", message=message, url=url)]
    if content.size > len(content.start):
        message = _("This file was captured whole, but only its first %d MB were searched for links.")
        entry.findings = [Finding(code="links-unread", message=message % (MAX_PARSED >> 20), url=url)]
    return entry


def _element(exchange: Exchange, content: Content) -> dict[str, Any]:
    return {
        "url": exchange.url,
        "key": Element.key_of(exchange.url),
        "captured_at": exchange.at,
        "status": content.head.status,
        "mime": content.mime,
        "size": content.size,
        "sha256": content.sha256,
        "location": content.head.location(exchange.url),
        "validator": revisits.validator(exchange.head),
        "packing": revisits.packing(exchange.head),
        "source_item_id": None,
        "source_url": "",
        "source_at": None,
    }


def _prepared(record: writing.Record) -> Iterable[bytes]:
    """Compress now, outside the journal's lock, unless the record is too large to hold."""
    return list(record.compressed()) if record.body.seek(0, 2) <= writing.IN_MEMORY else record.compressed()
