"""Matching whole texts, ranking them by BM25, and folding those that this reader may see into hits."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import connection
from django.db.models import Count, Sum

from deposit.models import Item
from purl.models import Name
from purl.rights import Reader, Rights, may_see
from search import words
from search.models import Passage, Text
from search.query.parsing import Query, Term
from search.query.probes import Probe, probes_of

# BM25's usual constants. A word in the title counts as several in the body, however long the body is.
_WEIGHTS: dict[str, Any] = {"k1": 1.2, "b": 0.75, "title_weight": 3.0}

# Each `OFFSET 0` keeps its join a look-up by index, from the matches outwards. Left free, the planner goes
# quadratic just after a large deposit, while its statistics still describe nearly empty tables.
_SQL = """
WITH probe AS MATERIALIZED (
    SELECT * FROM jsonb_to_recordset(%(probes)s) AS p (n int, query tsquery, lexemes text[], wanted bool)
), found AS (
    SELECT probe.n, probe.wanted, passage.text_id,
           coalesce(sum(uses) FILTER (WHERE passage.number = %(title)s), 0) AS in_title,
           coalesce(sum(uses) FILTER (WHERE passage.number <> %(title)s), 0) AS in_body,
           count(*) OVER (PARTITION BY probe.n) AS texts
    FROM probe
    CROSS JOIN LATERAL (SELECT * FROM search_passage WHERE vector @@ probe.query OFFSET 0) AS passage
    CROSS JOIN LATERAL (
        -- Marking and filtering the lexemes spares unpacking the whole vector. Another inflection counts
        -- for less than the word as typed, and a phrase counts once per passage.
        SELECT coalesce(max(cardinality(positions) * (0.8::float + 0.2 * (lexeme = lexemes[1])::int)), 1)
        FROM unnest(ts_filter(setweight(passage.vector, 'A', lexemes), '{{a}}'))
        WHERE wanted AND lexemes <> '{{}}'
    ) AS counted (uses)
    GROUP BY probe.n, probe.wanted, passage.text_id
), matched AS (
    SELECT text_id, sum(rarity * weight / (weight + %(k1)s)) FILTER (WHERE wanted) AS score
    FROM found
    CROSS JOIN LATERAL (SELECT length FROM search_text WHERE id = text_id OFFSET 0) AS text
    CROSS JOIN LATERAL (
        SELECT ln(1 + (greatest(%(texts)s - texts, 0) + 0.5::float) / (texts + 0.5::float)),
               %(title_weight)s * in_title
                   + in_body / (1 - %(b)s + %(b)s * text.length::float / %(mean_length)s)
    ) AS weighed (rarity, weight)
    GROUP BY text_id
    HAVING {condition}
), seen AS (
    SELECT address, matched.text_id, score, element_id, seen_at, started_at,
           dense_rank() OVER (PARTITION BY address ORDER BY matched.text_id) AS version
    FROM matched,
    LATERAL (SELECT * FROM search_surrogate WHERE text_id = matched.text_id OFFSET 0) AS surrogate,
    LATERAL (SELECT * FROM search_sighting WHERE surrogate_id = surrogate.id OFFSET 0) AS sighting,
    LATERAL (SELECT * FROM deposit_item WHERE id = sighting.item_id OFFSET 0) AS item,
    LATERAL (SELECT * FROM purl_name WHERE id = item.name_id OFFSET 0) AS name
    WHERE item.state = %(deposited)s
    -- IS TRUE makes this a filter. As a join, it could repeat the whole search for each of the rights.
    AND ((name.access, coalesce(name.embargo_until, 'infinity'), name.after_embargo) IN (
        SELECT * FROM unnest(%(access)s::text[], %(until)s::date[], %(after)s::text[])
    )) IS TRUE
), by_url AS (
    -- The latest matching version stands for its URL.
    SELECT DISTINCT ON (address) text_id, score, element_id, started_at,
           min(seen_at) OVER url AS first_seen, seen_at AS last_seen, max(version) OVER url AS versions
    FROM seen
    WINDOW url AS (PARTITION BY address)
    ORDER BY address, seen_at DESC, element_id DESC
), hit AS (
    -- Where several URLs have one text, the first that the latest edition captured stands for all.
    SELECT DISTINCT ON (text_id) *, count(*) OVER (PARTITION BY text_id) AS urls
    FROM by_url
    ORDER BY text_id, started_at DESC, element_id
)
SELECT total, text_id, element_id, first_seen, last_seen, versions, urls
FROM (SELECT count(*) FROM hit) AS counted (total)
LEFT JOIN (
    SELECT * FROM hit ORDER BY score DESC, last_seen DESC, element_id LIMIT %(limit)s OFFSET %(offset)s
) AS page ON true
ORDER BY score DESC, last_seen DESC, element_id
"""


@dataclass(frozen=True)
class Collection:
    """What ranking needs to know of the index as a whole."""

    texts: int
    mean_length: float
    languages: frozenset[str]

    @classmethod
    def measure(cls) -> "Collection":
        rows = list(Text.objects.values("language").annotate(texts=Count("*"), characters=Sum("length")))
        texts, characters = sum(row["texts"] for row in rows), sum(row["characters"] for row in rows)
        languages = frozenset(words.stemmed_as(row["language"]) for row in rows) - {""}
        return cls(texts, characters / texts if characters else 1, languages)


@dataclass(frozen=True)
class Match:
    text_id: int
    element_id: int
    first_seen: datetime
    last_seen: datetime
    versions: int
    urls: int


def rank(
    query: Query, reader: Reader, collection: Collection, *, limit: int, offset: int
) -> tuple[int, list[Match]]:
    """How many hits there are, and one page of them."""
    probes = {term: probes_of(term, collection.languages) for term in [*query.wanted, *query.excluded]}
    numbers = {probe: n for n, probe in enumerate(dict.fromkeys(p for own in probes.values() for p in own))}
    wanted = {probe for term in query.wanted for probe in probes[term]}
    rows = [
        {"n": n, "query": probe.tsquery, "lexemes": probe.lexemes, "wanted": probe in wanted}
        for probe, n in numbers.items()
    ]
    parameters: dict[str, Any] = {
        "probes": json.dumps(rows),
        "title": Passage.TITLE,
        "texts": collection.texts,
        "mean_length": collection.mean_length,
        "deposited": Item.State.DEPOSITED.value,
        "limit": limit,
        "offset": offset,
    }
    with connection.cursor() as cursor:
        sql = _SQL.format(condition=_condition(query, probes, numbers))
        cursor.execute(sql, parameters | _WEIGHTS | _rights_of(reader))
        found = cursor.fetchall()
    return found[0][0], [Match(*row[1:]) for row in found if row[1] is not None]


def _condition(query: Query, probes: dict[Term, list[Probe]], numbers: dict[Probe, int]) -> str:
    """The query over a whole text, since its words may lie in different passages. It holds only numbers."""

    def has(term: Term) -> str:
        return f"array_agg(n) @> ARRAY{[numbers[probe] for probe in probes[term]]}"

    needed = [f"({' OR '.join(map(has, group))})" for group in query.groups]
    return " AND ".join(needed + [f"NOT {has(term)}" for term in query.excluded])


def _rights_of(reader: Reader) -> dict[str, Any]:
    """Of all the rights that names have now, those that let this reader see."""
    in_use = Name.objects.values_list("access", "embargo_until", "after_embargo").distinct()
    allowed = [rights for row in in_use if may_see(reader, rights := Rights(*row))]
    return {
        "access": [rights.access for rights in allowed],
        "until": [str(rights.embargo_until or "infinity") for rights in allowed],
        "after": [rights.after_embargo for rights in allowed],
    }
