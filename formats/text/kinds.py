"""Which files have text that we can read."""

from enum import StrEnum
from posixpath import splitext


class Kind(StrEnum):
    HTML = "html"
    PLAIN = "plain"
    PDF = "pdf"


_BY_TYPE = {
    "text/html": Kind.HTML,
    "application/xhtml+xml": Kind.HTML,
    "text/plain": Kind.PLAIN,
    "text/markdown": Kind.PLAIN,
    "text/csv": Kind.PLAIN,
    "text/tab-separated-values": Kind.PLAIN,
    "application/pdf": Kind.PDF,
    "application/x-pdf": Kind.PDF,
}
# What servers say when they do not know, or want the browser to save the file.
_VAGUE = ("", "application/octet-stream", "binary/octet-stream", "application/force-download")
_BY_EXTENSION = {".html": Kind.HTML, ".htm": Kind.HTML, ".txt": Kind.PLAIN, ".pdf": Kind.PDF}

MEDIA_TYPES = (*_BY_TYPE, *_VAGUE)


def kind_of(media_type: str, url: str) -> Kind | None:
    if media_type.lower() in _VAGUE:
        return _BY_EXTENSION.get(splitext(url.partition("?")[0])[1].lower())
    return _BY_TYPE.get(media_type.lower())
