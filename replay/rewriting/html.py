from collections.abc import Iterator

from formats.links import srcset_urls
from replay.rewriting import css
from replay.rewriting.links import Links, splice
from replay.rewriting.tags import Attribute, Tag, quoted, start_tags

_URLS = {"href", "src", "action", "formaction", "poster", "background", "xlink:href"}
# Where the common lazy loaders keep an image until it scrolls into view.
_URLS |= {"data-src", "data-lazy-src"}
_SRCSETS = {"srcset", "imagesrcset", "data-srcset", "data-lazy-srcset"}
# A rewritten style sheet no longer has its digest, and a ping would only be refused.
_DROPPED = {"integrity", "ping"}
# Our script goes after these, so that the declaration of the encoding stays where browsers look.
_PROLOGUE = {"html", "head", "meta"}


def rewrite(text: str, links: Links, *, script: str = "") -> str:
    return splice(text, _edits(text, links, script))


def _edits(text: str, links: Links, script: str) -> Iterator[tuple[int, int, str]]:
    has_base = False
    for tag in start_tags(text):
        if script and tag.name not in _PROLOGUE:
            yield tag.start, tag.start, f"<script src={quoted(script)}></script>"
            script = ""
        for attribute in tag.attributes:
            if attribute.name in _DROPPED:
                yield attribute.name_start, attribute.end, ""
            elif (value := _rewritten(tag, attribute, links)) != attribute.value:
                yield attribute.start, attribute.end, quoted(value)
        if tag.name == "style":
            yield tag.end, tag.text_end, css.rewrite(text[tag.end : tag.text_end], links)
        elif tag.name == "base" and not has_base and (base := tag.get("href")) is not None:
            links, has_base = links.under(base), True


def _rewritten(tag: Tag, attribute: Attribute, links: Links) -> str:
    name, value = attribute.name, attribute.value
    if name in _URLS or (tag.name, name) == ("object", "data"):
        return links.rewrite(value)
    if name in _SRCSETS:
        spans = srcset_urls(value)
        return splice(value, [(start, end, links.rewrite(value[start:end])) for start, end in spans])
    if name == "style":
        return css.rewrite(value, links)
    if tag.name == "meta":
        equivalent = (tag.get("http-equiv") or "").strip().lower()
        if name == "content" and equivalent == "refresh":
            return links.rewrite_refresh(value)
        # The page's own policy names the hosts that it used to be served from.
        if name == "http-equiv" and equivalent == "content-security-policy":
            return "x-archived-content-security-policy"
    return value
