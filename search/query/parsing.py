"""What a reader typed, as terms: words, "phrases", OR and -exclusions. Nothing is a syntax error."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext as _

from deposit.errors import Refused
from formats.text.document import clean
from search import words

MAX_LENGTH = 1000
MAX_TERMS = 64

_QUOTES = '"“”„«»＂'
_TERM = re.compile(
    rf"(?P<minus>(?<!\S)-(?!-))?(?:[{_QUOTES}](?P<quoted>[^{_QUOTES}]*)[{_QUOTES}]|(?P<bare>[^\s{_QUOTES}]+))"
)


class BadQuery(Refused):
    """The message tells the reader what to type instead."""


@dataclass(frozen=True)
class Term:
    """Words that must stand together, in this order."""

    words: tuple[str, ...]
    # Whether other inflections will not do. Case and accents never matter.
    exact: bool


@dataclass(frozen=True)
class Query:
    # A document needs one term of each group, and none of the excluded.
    groups: tuple[tuple[Term, ...], ...]
    excluded: tuple[Term, ...] = ()

    @property
    def wanted(self) -> list[Term]:
        return list(dict.fromkeys(term for group in self.groups for term in group))


def parse(typed: str) -> Query:
    if len(typed) > MAX_LENGTH:
        raise BadQuery(
            _("This search has %(length)d characters, and the limit is %(limit)d. Try a shorter part of it.")
            % {"length": len(typed), "limit": MAX_LENGTH}
        )
    query = _read(clean(typed))
    if not query.groups and query.excluded:
        raise BadQuery(_("This search only leaves words out. Add a word to look for."))
    if not query.groups:
        raise BadQuery(_("Type a word or a number to look for. Punctuation is not searched."))
    if len(query.wanted) + len(query.excluded) > MAX_TERMS:
        raise BadQuery(
            _("A search can have up to %d words. Put a long passage in quotation marks.") % MAX_TERMS
        )
    return query


def _read(text: str) -> Query:
    groups: list[tuple[Term, ...]] = []
    excluded: list[Term] = []
    after_or = False
    for match in _TERM.finditer(text):
        found = tuple(words.words_of(match["quoted"] or match["bare"] or ""))
        term = Term(found, exact=len(found) > 1 or match["quoted"] is not None)
        if match[0] == "OR" and groups:
            after_or = True
        elif found:
            if match["minus"]:
                excluded.append(term)
            elif after_or:
                groups[-1] += (term,)
            else:
                groups.append((term,))
            after_or = False
    return Query(tuple(groups), tuple(excluded))
