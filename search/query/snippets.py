"""The few lines of a text that show why it matched."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from django.db import connection
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from search import words
from search.index.passages import OVERLAP
from search.models import Passage, Text
from search.query.parsing import Term
from search.query.probes import probes_of

_CHARACTERS = 220
_MIN_WORDS, _MAX_WORDS = 20, 90
_MAX_PIECE = 80


@dataclass(frozen=True)
class Snippet:
    # Stretches of text, each with whether it matched.
    stretches: tuple[tuple[str, bool], ...] = ()

    def html(self) -> SafeString:
        parts = (
            format_html("<mark>{}</mark>", text) if hit else escape(text) for text, hit in self.stretches
        )
        return mark_safe("".join(parts))


def snippets(texts: Collection[Text], terms: list[Term], languages: Collection[str]) -> dict[int, Snippet]:
    """One per text with a body, from its first passage with the most terms. This checks no rights."""
    tsqueries = [probe.tsquery for term in terms for probe in probes_of(term, languages)]
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT text.id, best.number, best.body, next.body FROM unnest(%s::bigint[]) AS text (id)
            CROSS JOIN LATERAL (
                SELECT number, body FROM search_passage WHERE text_id = text.id AND number <> %s
                ORDER BY (SELECT count(*) FROM unnest(%s::tsquery[]) q WHERE vector @@ q) DESC, number
                LIMIT 1
            ) AS best
            LEFT JOIN search_passage next ON next.text_id = text.id AND next.number = best.number + 1
            """,
            [[text.pk for text in texts], Passage.TITLE, tsqueries],
        )
        rows = cursor.fetchall()
    language = {text.pk: words.stemmed_as(text.language) for text in texts}
    return {
        pk: _snippet(_joined(body, following), terms, language[pk], continued=number > Passage.TITLE + 1)
        for pk, number, body, following in rows
    }


def _joined(body: str, following: str | None) -> list[str]:
    """A passage's pieces, then enough of the next that a match at its very end is not cut short."""
    return words.split(body) + words.split(following or "")[2 * OVERLAP + 1 :][: 4 * _MAX_WORDS]


def _snippet(pieces: list[str], terms: list[Term], language: str, *, continued: bool) -> Snippet:
    every_word = pieces[1::2]
    spans = [(*span, term) for term in terms for span in _spans(every_word, term, language)]
    # By characters, since a word of Chinese is only one.
    width = min(max(_CHARACTERS * len(every_word) // sum(map(len, pieces)), _MIN_WORDS), _MAX_WORDS)
    lead = width // 5

    def terms_from(start: int) -> int:
        return len({term for first, _, term in spans if start <= first < start + width - lead})

    start = max(max(sorted(first for first, *_ in spans), key=terms_from, default=0) - lead, 0)
    end = min(start + width, len(every_word))
    marked = {index for first, stop, _ in spans for index in range(2 * first + 1, 2 * stop)}
    shown = [(_short(pieces[i]), i in marked) for i in range(2 * start + bool(start), 2 * end)]
    shown.insert(0, ("… " if start or continued else "", False))
    shown.append((" …" if end < len(every_word) else _short(pieces[-1]), False))
    runs = groupby((piece for piece in shown if piece[0]), key=lambda piece: piece[1])
    return Snippet(tuple(("".join(text for text, _ in run), hit) for hit, run in runs))


def _spans(every_word: list[str], term: Term, language: str) -> list[tuple[int, int]]:
    spelt, sought = list(map(words.fold, every_word)), list(map(words.fold, term.words))
    stem = "" if term.exact else words.stem(language, term.words[0])
    return [
        (index, index + len(sought))
        for index, word in enumerate(every_word)
        if (spelt[index] == sought[0] and spelt[index : index + len(sought)] == sought)
        or (stem and words.stem(language, word) == stem)
    ]


def _short(piece: str) -> str:
    return piece if len(piece) <= _MAX_PIECE else piece[:_MAX_PIECE] + "…"
