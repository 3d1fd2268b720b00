"""Cutting a document into overlapping passages, each with its tsvector."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, repeat

from formats.text.document import Document
from search import words

LENGTH = 600
# A phrase of up to this many words lies whole in some passage.
OVERLAP = 32
# A tsvector forgets the later positions of a word that it has this often.
_MAX_REPEATS = 255
# In tsvector's input, each of these closes one lexeme and opens the next.
_POSITIONS = [f"':{position} '" for position in range(1, LENGTH + 1)]


def cut(document: Document) -> Iterator[tuple[str, str]]:
    """Each passage's body and tsvector. The first is the title, even if that is empty."""
    language = words.stemmed_as(document.language)
    title = words.words_of(document.title)
    yield document.title, _vector(title, list(map(words.fold, title)), language)
    pieces = words.split(document.body)
    every_word, start = pieces[1::2], 0
    while own := every_word[start : start + LENGTH]:
        spellings = list(map(words.fold, own))
        if max(Counter(spellings).values()) > _MAX_REPEATS:
            own, spellings = own[:_MAX_REPEATS], spellings[:_MAX_REPEATS]
        end = start + len(own)
        yield "".join(pieces[2 * start + bool(start) : 2 * end + 1]), _vector(own, spellings, language)
        if end == len(every_word):
            return
        start = end - OVERLAP


def _vector(own: list[str], spellings: list[str], language: str) -> str:
    """One entry per occurrence: PostgreSQL gathers each lexeme's positions much faster than Python does."""
    entries = [zip(spellings, _POSITIONS, strict=False)]
    if language:
        stems = list(map(words.stem, repeat(language), own))
        entries.append(zip(filter(None, stems), compress(_POSITIONS, stems), strict=False))
    return ("'" + "".join(chain.from_iterable(chain(*entries))))[:-1]
