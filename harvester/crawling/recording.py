"""Turning a response into WARC records, an element and links. This runs off the event loop."""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from deposit.models import Element, Finding
from deposit.registry.rules import Rules
from formats import links, media, urls
from formats.links import Hop, Link
from formats.links.html import refresh_url
from formats.warc import Capture, writing
from harvester.causes import Cause, Missed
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
    mime: str
    size: int
    sha256: str
    # The beginning of the file, if it can have links.
    start: bytes


def record(exchange: Exchange, rules: Rules) -> Entry:
    wire_size = exchange.body.seek(0, 2)
    content = read_content(exchange.capture(), exchange.url, rules, wire_size=wire_size)
    response = writing.response(
        exchange.url, exchange.at, redacted(exchange.raw_head), exchange.body, exchange.address
    )
    request = writing.request(response, redacted(exchange.request))
    entry = Entry(records=[_prepared(response), _prepared(request)])
    entry.element = _element(exchange, content, response.fields["WARC-Payload-Digest"])
    find_links(entry, exchange.capture(), exchange.url, content)
    return entry


def read_content(capture: Capture, url: str, rules: Rules, *, wire_size: int) -> Content:
    sha256, size, start, mime = hashlib.sha256(), 0, [], ""
    for chunk in filter(None, capture.content()):
        mime = mime or media.identify(chunk, capture.header("Content-Type"), url)
        if size < MAX_PARSED and links.finder(mime):
            start.append(chunk)
        sha256.update(chunk)
        size += len(chunk)
        if size > BOMB_SIZE and size > BOMB_RATIO * wire_size:
            raise Missed(Cause.BOMB, f"{wire_size} bytes expand to over {size}")
        if size > rules.max_file_bytes:
            raise Missed(Cause.TOO_LARGE, f"over {rules.max_file_bytes} bytes")
    return Content(
        mime or media.declared(capture.header("Content-Type")), size, sha256.hexdigest(), b"".join(start)
    )


def find_links(entry: Entry, capture: Capture, url: str, content: Content) -> None:
    found = entry.links = []
    refresh = refresh_url(capture.header("Refresh"))
    if target := location(capture, url) or (refresh and urls.resolve(url, refresh)):
        found.append(Link(target, Hop.REDIRECT))
    finder = links.finder(content.mime)
    # An error page's links are the site's furniture, and relative ones lead to more error pages.
    if not finder or capture.status >= 300:
        return
    try:
        found += finder(links.Document(url, content.start, capture.header("Content-Type")))
    except Exception as error:
        logger.exception("No links from %s", url)
        message = _("This file was captured, but its links could not be read: %s") % type(error).__name__
        entry.findings = [Finding(code="links-unread", message=message, url=url)]
    if content.size > len(content.start):
        message = _("This file was captured whole, but only its first %d MB were searched for links.")
        entry.findings = [Finding(code="links-unread", message=message % (MAX_PARSED >> 20), url=url)]


def location(capture: Capture, url: str) -> str:
    target = capture.header("Location") if 300 <= capture.status < 400 else ""
    return (urls.resolve(url, target) or "") if target else ""


def _element(exchange: Exchange, content: Content, payload_digest: str) -> dict[str, Any]:
    return {
        "url": exchange.url,
        "key": Element.key_of(exchange.url),
        "captured_at": exchange.at,
        "status": exchange.head.status,
        "mime": content.mime,
        "size": content.size,
        "sha256": content.sha256,
        "location": location(exchange.capture(), exchange.url),
        "payload_digest": payload_digest,
    }


def _prepared(record: writing.Record) -> Iterable[bytes]:
    """Compress now, outside the journal's lock, unless the record is too large to hold."""
    return list(record.compressed()) if record.body.seek(0, 2) <= writing.IN_MEMORY else record.compressed()
