import hashlib
import re
import unicodedata
from dataclasses import dataclass

MAX_TITLE = 500

# Soft hyphens, joiners and direction marks sit inside words; PDFium writes U+FFFE for a line-end hyphen.
_INVISIBLE = re.compile("[\xad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffe]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ud800-\udfff]")
_LANGUAGE = re.compile(r"\s*([a-zA-Z]{2,3})(?![a-zA-Z])")


class Unreadable(Exception):
    """The document itself is why it gives no text, so trying again is no use."""


@dataclass(frozen=True)
class Document:
    title: str = ""
    body: str = ""
    # The primary subtag of its declared language, such as `pt`.
    language: str = ""

    @classmethod
    def of(cls, title: str, body: str, language: str = "") -> "Document":
        tag = _LANGUAGE.match(language)
        return cls(clean(title)[:MAX_TITLE], clean(body), tag[1].lower() if tag else "")

    def digest(self) -> str:
        return hashlib.sha256(f"{self.title}\n{self.body}".encode()).hexdigest()


def clean(text: str) -> str:
    """One line of composed characters, safe for a database and for a terminal."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = " ".join(_CONTROL.sub(" ", _INVISIBLE.sub("", text)).split())
    return unicodedata.normalize("NFC", text)
