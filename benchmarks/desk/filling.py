"""A library of any size, written by bulk SQL. Each publication has 20 items, with their names and events."""

from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Model

from deposit.models import Appointment, Collection, Delivery, Element, Event, Finding, Item, Publication
from deposit.review import outline
from purl.models import Name

EDITIONS = 20
# The last editions of each publication. The earlier ones are deposited.
_STATE = "CASE e WHEN 20 THEN 'candidate' WHEN 19 THEN 'depositing' WHEN 18 THEN 'failed' "
_STATE += "WHEN 17 THEN 'discarded' ELSE 'deposited' END"
_TITLE = "initcap(translate(left(md5(p::text), 8), '0123456789', 'gilmnorstu')) || "
_TITLE += "CASE WHEN p = 7 THEN ' Almanaque' WHEN p % 5 < 3 THEN ' Revista' ELSE ' Boletim' END"


def key(kind: str, number: str | int) -> str:
    """SQL for the id of the publication, item or collection of that number."""
    return f"md5('{kind}' || ({number}))::uuid"


@transaction.atomic
def fill(publications: int, elements: int) -> Item:
    """Gives the candidate that has the elements."""
    User.objects.create_superuser("ana", id=1)
    _insert(
        User,
        f"generate_series(2, {60 + publications // 10}) u",
        id="u",
        username="'user' || u",
        is_staff="u < 12",
    )
    _publications(f"generate_series(1, {publications}) p", collections=50 + publications // 100)
    editions = f"""(
        SELECT p, e, {publications} + (e - 1) * {publications} + p AS n, {_STATE} AS state, {_TITLE} AS title,
            now() - ({EDITIONS} - e) * interval '90 days' - p * interval '30 days' / {publications} AS at
        FROM generate_series(1, {EDITIONS}) e, generate_series(1, {publications}) p ORDER BY at
    ) editions"""
    _items(editions)
    _history(editions)
    item = Item.objects.get(state=Item.State.CANDIDATE, publication__number=1)
    _elements(item, elements)
    return item


@transaction.atomic
def add_edition(publications: int, number: int) -> None:
    """A deposited item with no history for each publication. The first brings the publications."""
    each = f"generate_series(1, {publications}) p"
    if number == 1:
        User.objects.create_superuser("ana", id=1)
        _publications(each, collections=50 + publications // 100)
    columns = f"p, {number} AS e, {number} * {publications} + p AS n, 'deposited' AS state, {_TITLE} AS title"
    _items(f"(SELECT {columns}, now() AS at FROM {each}) editions")


def _publications(each: str, collections: int) -> None:
    urn = "'urn:nbn:xx-' || p"
    _insert(Name, each, id="p", urn=urn, key=urn, title=_TITLE, published_at="now()", is_general="true")
    _insert(
        Publication,
        each,
        id=key("p", "p"),
        number="p",
        name_id="p",
        title=_TITLE,
        publisher="'Editora ' || p / 10",
        seeds="ARRAY['http://site' || p || '.example/']",
        summary="repeat('Estudos e documentos. ', 10)",
        catalogue_record="CASE WHEN p % 2 = 1 THEN p::text ELSE '' END",
        registered_at="now() - p * interval '1 hour'",
    )
    late = "CASE WHEN p % 2 = 0 THEN current_date - 1 - p % 30 END"
    _insert(
        Appointment, each, publication_id=key("p", "p"), planned_at="now()", late_on=late, awaited_from=late
    )
    _insert(Collection, f"generate_series(0, {collections}) c", id=key("c", "c"), name="'Collection ' || c")
    members = Publication.collections.through
    _insert(members, f"{each} WHERE p % 2 = 0", publication_id=key("p", "p"), collection_id=key("c", 0))
    _insert(members, each, publication_id=key("p", "p"), collection_id=key("c", f"1 + p % {collections}"))


def _items(editions: str) -> None:
    urn = "'urn:nbn:xx-' || p || '-' || e"
    _insert(
        Name,
        f"{editions} WHERE state = 'deposited'",
        id="n",
        urn=urn,
        key=urn,
        title="title",
        published_at="at",
        issued_at="at",
        series_id="p",
    )
    _insert(
        Item,
        editions,
        id=key("i", "n"),
        publication_id=key("p", "p"),
        state="state",
        name_id="CASE state WHEN 'deposited' THEN n END",
        source="CASE WHEN p % 2 = 0 THEN 'delivery' ELSE 'harvest' END",
        verdict="(ARRAY['sound', 'sound', 'sound', 'doubtful', 'damaged'])[1 + p % 5]",
        assignee_id="CASE WHEN p % 2 = 1 THEN 1 END",
        number="e::text",
        entry_url="'http://site' || p || '.example/'",
        files="100",
        size="abs(hashtext(n::text) % 100000000)",
        **dict.fromkeys(["started_at", "collected_at", "entry_at"], "at"),
        decided_at="CASE WHEN state <> 'candidate' THEN at END",
    )


def _history(editions: str) -> None:
    about = {"publication_id": key("p", "p"), "item_id": key("i", "n")}
    steps = f"{editions}, unnest(ARRAY['collected', 'accepted']) AS kind"
    _insert(Event, steps, **about, kind="kind", at="at", agent="'user' || 2 + p % 10")
    _insert(
        Delivery,
        f"{editions} WHERE p % 2 = 0",
        **about,
        id=key("d", "n"),
        sender_id="CASE WHEN p % 10 = 0 THEN 12 ELSE 13 + p % 40 END",
        state="'accepted'",
        opened_at="at",
    )
    doubtful = f"{editions} WHERE p % 5 > 2"
    _insert(Finding, doubtful, item_id=key("i", "n"), code="'broken-links'", message="'Links are broken.'")


def _elements(item: Item, count: int) -> None:
    """Half are in one folder, and the rest in folders of 50."""
    path = "CASE WHEN f % 2 = 0 THEN 'all' ELSE 'part' || f / 100 END || '/page' || f || '.html'"
    _insert(
        Element,
        f"generate_series(0, {count - 1}) f",
        item_id=f"'{item.pk}'",
        url=f"'http://site1.example/' || {path}",
        key=f"'example,site1)/' || {path}",
        captured_at="now()",
        status="200",
        mime="'text/html'",
        sha256="md5(f::text) || md5(f::text)",
        **dict.fromkeys(["size", "offset", "length"], "f"),
    )
    Item.objects.filter(pk=item.pk).update(files=count)
    outline.build(item)


def _insert(model: Any, source: str, /, **columns: str) -> None:
    """A row for each of `source`. The columns that are not given as SQL take the model's defaults."""
    blank: Model = model()
    rest = {
        field.column: field.get_db_prep_save(field.pre_save(blank, True), connection)
        for field in model._meta.concrete_fields
        if field.column not in columns and not field.primary_key and not field.generated
    }
    names = ", ".join(f'"{name}"' for name in [*columns, *rest])
    values = ", ".join([*(sql.replace("%", "%%") for sql in columns.values()), *["%s"] * len(rest)])
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {model._meta.db_table} ({names}) SELECT {values} FROM {source.replace('%', '%%')}",
            list(rest.values()),
        )
