import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser

from formats import charsets, urls
from formats.links.css import css_urls
from formats.links.link import Document, Hop, Link, resolved

Reference = tuple[str, Hop]

# The `data-` names are where the common lazy loaders keep an image until it scrolls into view.
_EMBEDS = (
    "src",
    "poster",
    "background",
    "data-src",
    "data-original",
    "data-lazy-src",
    "data-lazy",
    "data-bg",
)
_SRCSETS = ("srcset", "imagesrcset", "data-srcset", "data-lazy-srcset")
_EMBEDDING_RELS = frozenset(
    {"stylesheet", "preload", "modulepreload", "manifest"}
    | {"icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon"}
)
_EMBEDS_BY_TAG = {("object", "data")} | {(t, a) for t in ("image", "use") for a in ("href", "xlink:href")}
_NOT_DOCUMENT_RELS = frozenset({"dns-prefetch", "preconnect", "pingback"})
_SELECTOR = ",".join(
    [
        "link",
        "meta",
        "style",
        "object",
        "image",
        "use",
        "[style]",
        *(f"[{name}]" for name in _EMBEDS + _SRCSETS),
    ]
)
_SRCSET_URL = re.compile(r"[ \t\n\f\r,]*+([^ \t\n\f\r]+)")
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]|\([^)]*+\)?)*+")
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)


def html_links(document: Document) -> Iterator[Link]:
    encoding = charsets.detect(document.body, document.content_type)
    tree = LexborHTMLParser(document.body.decode(encoding, "replace"))
    base = document.url
    if element := tree.css_first("base[href]"):
        base = urls.resolve(base, element.attrs.get("href") or "", encoding) or base
    return resolved(base, _references(tree), encoding)


def srcset_urls(value: str) -> list[tuple[int, int]]:
    """The span of each URL in a `srcset`. A comma ends a URL only when white space follows it."""
    spans, position = [], 0
    while match := _SRCSET_URL.match(value, position):
        url, position = match[1].rstrip(","), match.end()
        spans.append((match.start(1), match.start(1) + len(url)))
        if url == match[1] and (descriptors := _SRCSET_DESCRIPTORS.match(value, position)):
            position = descriptors.end()
    return spans


def refresh_url(value: str) -> str:
    """Where a `Refresh` header or <meta> leads, if anywhere."""
    match = _REFRESH.match(value)
    return (match[1] or match[2] or match[3] or "").strip() if match else ""


def _references(tree: LexborHTMLParser) -> Iterator[Reference]:
    # Embeds come first, so that a harvest which is cut short has whole pages.
    for element in tree.css(_SELECTOR):
        tag, attributes = element.tag, element.attributes
        css = element.text() if tag == "style" else attributes.get("style")
        if css and ("(" in css or "@" in css):
            yield from ((url, Hop.EMBED) for _, _, url in css_urls(css) if url[:1] != "#")
        yield from ((url, hop) for url, hop in _of_element(tag, attributes) if url.strip()[:1] not in "#")
    for element in tree.css("a[href],area[href]"):
        if href := (element.attrs.get("href") or "").partition("#")[0]:
            yield href, Hop.LINK


def _of_element(tag: str | None, attributes: Mapping[str, str | None]) -> Iterator[Reference]:
    for name, value in attributes.items():
        if not value:
            continue
        if name in _SRCSETS:
            yield from ((value[start:end], Hop.EMBED) for start, end in srcset_urls(value))
        elif name in _EMBEDS or (tag, name) in _EMBEDS_BY_TAG:
            yield value, Hop.EMBED
        elif (tag, name) == ("link", "href"):
            rels = set((attributes.get("rel") or "").lower().split())
            if not rels & _NOT_DOCUMENT_RELS:
                yield value, Hop.EMBED if rels & _EMBEDDING_RELS else Hop.LINK
        elif (tag, name, value.lower()) == ("meta", "http-equiv", "refresh"):
            yield refresh_url(attributes.get("content") or ""), Hop.REDIRECT
