import re

from selectolax.lexbor import LexborHTMLParser

from formats import charsets
from formats.text.document import Document

# These part words, as in `<td>a</td><td>b</td>`; the rest do not, as in `<b>T</b>ombo`.
_BREAKS = re.compile(
    # Ruling out the commonest tags first is only for speed.
    r"<(?=/?+(?!span|a[ >]|code)"
    r"(?:p|div|br|hr|h[1-6]|li|[oud]l|d[dt]|t[dhr]|table|caption|pre|blockquote|address|center"
    r"|article|aside|section|nav|main|header|footer|figure|figcaption|details|summary|dialog|form|fieldset"
    r"|legend|label|button|select|option|textarea|img|sup|svg|text|noscript|noframes|marquee)[\s/>])",
    re.IGNORECASE,
)
# Empty in XHTML, but an HTML parser would take the rest of the page for their content.
_SELF_CLOSED = re.compile(r"<(script|title|style|textarea|iframe)\b[^<>]*/>", re.IGNORECASE)
# `rt` and `rp` are readings printed above Japanese words, which would otherwise cut them in two.
_NOT_PROSE = ["script", "style", "template", "iframe", "noembed", "title", "rt", "rp"]


def read(content: bytes, content_type: str) -> Document:
    markup = charsets.decode(content, content_type)
    if "xhtml" in content_type.lower():
        markup = _SELF_CLOSED.sub("", markup)
    tree = LexborHTMLParser(_BREAKS.sub(" <", markup))
    title, language = _title(tree), _language(tree)
    tree.strip_tags(_NOT_PROSE)
    return Document.of(title, tree.body.text() if tree.body else "", language)


def _title(tree: LexborHTMLParser) -> str:
    for selector in ("title:not(svg title)", "h1"):
        if (node := tree.css_first(selector)) and (title := node.text().strip()):
            return title
    return ""


def _language(tree: LexborHTMLParser) -> str:
    root = tree.root.attributes if tree.root else {}
    if language := root.get("lang") or root.get("xml:lang"):
        return language
    meta = tree.css_first('meta[http-equiv="content-language" i]')
    return (meta.attributes.get("content") or "") if meta else ""
