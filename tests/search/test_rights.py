from datetime import UTC, date, datetime

import pytest

from purl.models import Name
from tests import items

URL = "http://example.org/"


@pytest.mark.parametrize(
    ("rights", "remote", "on_site", "staff"),
    [
        ({"access": "open"}, True, True, True),
        ({"access": "onsite"}, False, True, True),
        ({"access": "embargo"}, False, False, True),
        (
            {"access": "embargo", "embargo_until": date(2999, 1, 1), "after_embargo": "open"},
            False,
            False,
            True,
        ),
        ({"access": "embargo", "embargo_until": date(2001, 1, 1), "after_embargo": "open"}, True, True, True),
        ({"access": "embargo", "embargo_until": date(2001, 1, 1)}, False, True, True),
        ({"access": "withdrawn"}, False, False, False),
    ],
)
def test_the_rights_in_force_now_decide_who_finds_a_text(
    publish, find, remote_client, staff_client, rights, remote, on_site, staff
):
    item = publish({URL: "secret"}, access="open")
    Name.objects.filter(pk=item.name_id).update(**rights)
    found = find("secret", remote_client), find("secret"), find("secret", staff_client)
    assert tuple(map(bool, found)) == (remote, on_site, staff)


def test_a_remote_reader_learns_nothing_from_restricted_editions(publish, find, remote_client):
    publish({URL: "harbour plan"}, at=datetime(2003, 1, 1, tzinfo=UTC))
    shown = publish({URL: "harbour plan"}, at=datetime(2004, 1, 1, tzinfo=UTC), access="open")
    publish({URL: "harbour secret", URL + "copy": "harbour plan", URL + "b": "harbour other"})
    [hit] = find("harbour", remote_client)
    assert (hit["urn"], hit["versions"], hit["snippet"]) == (shown.urn, 1, "<mark>harbour</mark> plan")
    assert hit["first_seen"] == hit["last_seen"] == "20040101000000"
    page = remote_client.get("/search?q=harbour").text
    assert "1 document" in page
    assert "also at" not in page
    assert remote_client.get("/search?q=secret&format=json").json() == {"total": 0, "hits": []}


def test_a_candidate_is_not_found(publish, find, staff_client):
    items.candidate({URL: "pending"}, access="open")
    publish({URL: "other"})
    assert find("pending", staff_client) == []


def test_no_cache_may_keep_an_answer(db, client):
    assert {"no-store", "private"} <= set(client.get("/search?q=a")["Cache-Control"].split(", "))
