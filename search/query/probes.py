"""Terms as PostgreSQL looks them up."""

from collections.abc import Collection
from dataclasses import dataclass

from search import words
from search.index.passages import OVERLAP
from search.query.parsing import Term


@dataclass(frozen=True)
class Probe:
    """One question to the index, which a single passage can answer."""

    tsquery: str
    # To count a word by: its spelling, then its stems. A phrase has none.
    lexemes: tuple[str, ...] = ()


def probes_of(term: Term, languages: Collection[str]) -> list[Probe]:
    """A text has the term if it answers all of these. `languages` are those that the index is stemmed in."""
    spelt = [words.fold(word) for word in term.words]
    if len(spelt) == 1:
        stems = [] if term.exact else [words.stem(language, term.words[0]) for language in languages]
        lexemes = (spelt[0], *filter(None, stems))
        return [Probe(_join(" | ", lexemes), lexemes)]
    # A long phrase may lie across passages, so it is sought in stretches that overlap by half.
    last = max(len(spelt) - OVERLAP, 0)
    starts = [*range(0, last, OVERLAP // 2), last]
    return [Probe(_join(" <-> ", spelt[start : start + OVERLAP])) for start in starts]


def _join(operator: str, lexemes: Collection[str]) -> str:
    # `words` leaves no quote or backslash in a lexeme.
    return operator.join(f"'{lexeme}'" for lexeme in lexemes)
