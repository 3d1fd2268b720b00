"""The media type of a file."""

import mimetypes
import re

_TYPE = re.compile(r"[a-z0-9!#$&^_.+-]{1,127}/[a-z0-9!#$&^_.+-]{1,127}")
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|title|!--|p|a|h1|div)[\s>]", re.I)
UNKNOWN = "application/octet-stream"
# Python's own table, not the machine's: every worker must reach the same answer.
_BY_NAME = mimetypes.MimeTypes()


def declared(content_type: str) -> str:
    match = _TYPE.match(content_type.strip().lower())
    return match[0] if match else ""


def identify(start: bytes, content_type: str, url: str) -> str:
    """From the header or, where there is none, from the first bytes and the name."""
    if media_type := declared(content_type):
        return media_type
    if _HTML.match(start):
        return "text/html"
    return _BY_NAME.guess_type(url.partition("?")[0])[0] or UNKNOWN
