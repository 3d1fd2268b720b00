"""Start tags and their attributes, with their places in the text, as an HTML tokeniser sees them.

The parsers at hand build a tree and forget those places, and writing a tree back changes the page.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.entities import html5

_SPACE = r" \t\n\f\r"
_NAME = rf"[^{_SPACE}/>][^{_SPACE}/>=]*+"
_EQUALS = rf"[{_SPACE}]*+=[{_SPACE}]*+"
_VALUE = rf""""[^"]*+"?+|'[^']*+'?+|[^{_SPACE}>]*+"""
_ATTRIBUTE = re.compile(rf"({_NAME})(?:{_EQUALS}({_VALUE}))?")
# Every branch matches once begun, even at the end of the text, which keeps the scan linear.
_MARKUP = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))|<[!?/][^>]*+>?"
    rf"|<(?P<name>[a-zA-Z][^{_SPACE}/>]*+)(?:[{_SPACE}/]++|{_NAME}(?:{_EQUALS}(?:{_VALUE}))?)*+(?P<closed>>?)",
    re.DOTALL,
)
_TEXT_ENDS = {
    name: re.compile(rf"</{name}[{_SPACE}/>]|\Z", re.IGNORECASE)
    for name in ("script", "style", "textarea", "title", "xmp")
}
_REFERENCE = re.compile(r"&(?:#[0-9]{1,10};?|#[xX][0-9a-fA-F]+;?|([a-zA-Z0-9]+[;=]?))")


@dataclass(frozen=True)
class Attribute:
    name: str
    value: str
    # Where its name starts, and the span of its value with any quotes.
    name_start: int
    start: int
    end: int


@dataclass(frozen=True)
class Tag:
    name: str
    start: int
    end: int
    # Where the content of a script, a style or the like ends. Otherwise the same as `end`.
    text_end: int
    attributes: list[Attribute]

    def get(self, name: str) -> str | None:
        return next((attribute.value for attribute in self.attributes if attribute.name == name), None)


def start_tags(text: str) -> Iterator[Tag]:
    position = 0
    while match := _MARKUP.search(text, position):
        position = match.end()
        if not match["closed"]:
            continue
        name = match["name"].lower()
        # XHTML and SVG may close a script or a title in its start tag.
        if name in _TEXT_ENDS and not match[0].endswith("/>"):
            ending = _TEXT_ENDS[name].search(text, position)
            position = ending.start() if ending else position
        attributes = [
            Attribute(found[1].lower(), _value(found[2]), found.start(), *found.span(2))
            for found in _ATTRIBUTE.finditer(text, match.end("name"), match.end() - 1)
            if found[2] is not None
        ]
        yield Tag(name, match.start(), match.end(), position, attributes)


def quoted(value: str) -> str:
    """An attribute value in ASCII, which fits any encoding. Bytes that never decoded stay as they are."""
    escaped = html.escape(value, quote=False).replace('"', "&quot;")
    return '"' + re.sub("[^\0-\x7f\ud800-\udfff]", lambda match: f"&#{ord(match[0])};", escaped) + '"'


def _value(source: str) -> str:
    value = source[1:-1] if source.startswith(('"', "'")) else source
    return _REFERENCE.sub(_character, value) if "&" in value else value


def _character(match: re.Match[str]) -> str:
    # Not `html.unescape` alone: in an attribute, `?a=1&copy=2` holds no copyright sign.
    return html5.get(match[1], match[0]) if match[1] else html.unescape(match[0])
