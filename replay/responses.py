"""An element as an HTTP response."""

import hashlib
import zlib
from collections.abc import Iterator
from itertools import chain
from urllib.parse import quote

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from warcio.exceptions import ArchiveLoadFailed

from deposit.captures import open_capture
from deposit.models import Element
from formats import media
from formats.warc import Capture
from replay import rewriting
from replay.rewriting.links import Links, fragment

PDF = "application/pdf"
# A larger page or style sheet is streamed as it is. The policy still keeps it off the live web.
MAX_REWRITTEN = 32 << 20
# Up to this size, any file is read whole and checked before its first byte is sent.
MAX_BUFFERED = 1 << 20

# No other archived header is repeated: cookies, caching and policies are ours to decide.
_REPEATED = ("Content-Disposition", "Content-Language", "Content-Range", "Last-Modified")
_PRINTABLE = "".join(map(chr, range(0x20, 0x7F)))
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, AttributeError, zlib.error, ArchiveLoadFailed)


class Unreadable(Exception):
    """The stored record is missing or damaged."""


def respond(element: Element, links: Links, *, unaltered: bool, script: str = "") -> HttpResponseBase:
    """The archived status, headers and body. Raises Unreadable."""
    rewritten = not unaltered and element.mime in rewriting.TYPES and element.size <= MAX_REWRITTEN
    capture, chunks = _open(element)
    headers = _headers(element, capture, links)
    if rewritten or element.size <= MAX_BUFFERED:
        body = _checked(element, chunks)
        if rewritten:
            # The harvester knew it for a style sheet, whatever the server said.
            if element.mime == "text/css" and media.declared(headers["Content-Type"]) != "text/css":
                headers["Content-Type"] = "".join(["text/css", *headers["Content-Type"].partition(";")[1:]])
            body, headers["Content-Type"] = rewriting.rewrite(
                body, headers["Content-Type"], links, script=script
            )
        response: HttpResponseBase = HttpResponse(body, headers=headers | {"Content-Length": len(body)})
    else:
        response = StreamingHttpResponse(chunks, headers=headers | {"Content-Length": element.size})
    # HTTP has no way to repeat any other status.
    response.status_code = element.status if 200 <= element.status < 600 else 502
    return response


def _open(element: Element) -> tuple[Capture, Iterator[bytes]]:
    """The record and its content. Closing or exhausting the content closes the file."""
    opened = []

    def content() -> Iterator[bytes]:
        try:
            with open_capture(element) as capture:
                opened.append(capture)
                chunks = capture.content()
                first = next(chunks, b"")
                yield b""
                yield from chain([first], chunks)
        except _DAMAGE as error:
            raise Unreadable(repr(error)) from error

    started = content()
    next(started)
    return opened[0], started


def _checked(element: Element, chunks: Iterator[bytes]) -> bytes:
    body = b"".join(chunks)
    if hashlib.sha256(body).hexdigest() != element.sha256:
        raise Unreadable("its content does not have the recorded SHA-256")
    return body


def _headers(element: Element, capture: Capture, links: Links) -> dict[str, str]:
    headers = {name: value for name in _REPEATED if (value := capture.header(name))}
    headers["Content-Type"] = capture.header("Content-Type") or element.mime or "application/octet-stream"
    if element.mime == PDF:
        # It is served outside the sandbox, so no browser may take it for anything else.
        headers |= {"Content-Type": PDF, "X-Content-Type-Options": "nosniff"}
    if element.location:
        headers["Location"] = links.route.address(element.location) + fragment(capture.header("Location"))
    if refresh := capture.header("Refresh"):
        headers["Refresh"] = links.rewrite_refresh(refresh)
    return {name: quote(value, safe=_PRINTABLE, errors="replace") for name, value in headers.items()}
