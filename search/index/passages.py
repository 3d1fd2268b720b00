"""Cutting a document into overlapping passages, each with its tsvector."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from formats.text.document import Document
from search import words

LENGTH = 600
# A phrase of up to this many words lies whole in some passage.
OVERLAP = 32
# A tsvector forgets the later positions of a word that it has this often.
_MAX_REPEATS = 255
_POSITIONS = [str(position) for position in range(1, LENGTH + 1)]

Positions = dict[str, list[str]]


def cut(document: Document) -> Iterator[tuple[str, str]]:
    """Each passage's body and tsvector. The first is the title, even if that is empty."""
    language = words.stemmed_as(document.language)
    title = words.words_of(document.title)
    yield document.title, _vector(title, _positions(map(words.fold, title)), language)
    pieces = words.split(document.body)
    every_word, start = pieces[1::2], 0
    while own := every_word[start : start + LENGTH]:
        spellings = _positions(map(words.fold, own))
        if max(map(len, spellings.values())) > _MAX_REPEATS:
            own = own[:_MAX_REPEATS]
            spellings = _positions(map(words.fold, own))
        end = start + len(own)
        yield "".join(pieces[2 * start + bool(start) : 2 * end + 1]), _vector(own, spellings, language)
        if end == len(every_word):
            return
        start = end - OVERLAP


def _positions(lexemes: Iterable[str]) -> Positions:
    found = defaultdict(list)
    for lexeme, position in zip(lexemes, _POSITIONS, strict=False):
        found[lexeme].append(position)
    return found


def _vector(own: list[str], spellings: Positions, language: str) -> str:
    stems = _positions(map(partial(words.stem, language), own)) if language else {}
    stems.pop("", None)
    return " ".join([f"'{lexeme}':{','.join(places)}" for lexeme, places in (spellings | stems).items()])
