import pytest
from django.db import connection
from hypothesis import assume, example, given
from hypothesis import strategies as st

from formats.text.document import Document
from search import words
from search.index import passages
from search.query.parsing import BadQuery, Query, Term, parse
from search.query.probes import probes_of

awkward = st.lists(
    st.sampled_from([*"\"“'\\-&|!():*<+# \0ãİßﷺ½ｶﾞ東्", " OR ", "c++", "word"]) | st.text(max_size=4),
    max_size=25,
).map("".join)
word = st.text("abcãé019", min_size=1, max_size=6)
terms = st.one_of(
    word.map(lambda word: Term((word,), exact=False)),
    st.lists(word, min_size=1, max_size=4).map(lambda words: Term(tuple(words), exact=True)),
)
groups = st.lists(st.lists(terms, min_size=1, max_size=3).map(tuple), min_size=1, max_size=4).map(tuple)


def typed(term):
    return f'"{" ".join(term.words)}"' if term.exact else term.words[0]


@given(groups, st.lists(terms, max_size=3).map(tuple))
def test_a_query_written_out_is_read_back(groups, excluded):
    text = " ".join([*(f"-{typed(t)}" for t in excluded), *(" OR ".join(map(typed, g)) for g in groups)])
    assert parse(text) == Query(groups, excluded)


@pytest.mark.django_db
@given(awkward)
def test_anything_typed_gives_a_hint_or_terms_that_postgresql_takes_as_they_are(text):
    try:
        query = parse(text)
    except BadQuery:
        assume(False)
    with connection.cursor() as cursor:
        for term in [*query.wanted, *query.excluded]:
            for probe in probes_of(term, ["pt", "tr"]):
                cursor.execute("SELECT %s::tsquery::text", [probe.tsquery])
                assert cursor.fetchone()[0] == probe.tsquery


@pytest.mark.django_db
@given(awkward)
@example("0 " * 400 + "1")
def test_any_text_is_found_by_quoting_it(text):
    document = Document.of("", text, "pt")
    quoted = tuple(words.words_of(document.body))
    assume(quoted)
    vectors = [vector for _, vector in passages.cut(document)]
    with connection.cursor() as cursor:
        for probe in probes_of(Term(quoted, exact=True), []):
            cursor.execute("SELECT %s::tsquery @@ ANY(%s::tsvector[])", [probe.tsquery, vectors])
            assert cursor.fetchone()[0]


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ("“a b”", '"a b"'),
        ("«a b»", '"a b"'),
        ("os.path.join", '"os path join"'),
        ("well-known", '"well known"'),
        ('"a b', "a b"),
        ("a & b", "a b"),
        ("a - b", "a b"),
        ("a --b", "a b"),
        ("a OR", "a"),
        ("a OR OR b", "a OR b"),
        ("a\0b", "a b"),
    ],
)
def test_loose_typing_is_read_as_it_was_meant(text, same_as):
    assert parse(text) == parse(same_as)
