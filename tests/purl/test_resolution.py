from datetime import UTC, date, datetime

import pytest
from django.test import Client

from purl.models import Name
from purl.rights import Reader, Rights, may_see
from tests import items

PAGES = {"http://example.org/a%2Fb?x=%E7": "Hello"}
ORIGINAL = "http://example.org/a%2Fb?x=%E7"


def test_an_on_site_reader_is_sent_to_our_copy(db, client, settings):
    item = items.deposited(PAGES, at=datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC))
    response = client.get(f"/{item.urn}")
    assert response["Location"] == f"{settings.TOMBO_REPLAY_URL}/{item.pk}/20240506070809/{ORIGINAL}"
    assert "no-store" in response["Cache-Control"]


def test_a_remote_reader_is_sent_to_the_original_when_we_may_not_republish(db, remote_client):
    response = remote_client.get(f"/{items.deposited(PAGES).urn}")
    assert (response.status_code, response["Location"]) == (302, ORIGINAL)


def test_a_remote_reader_gets_our_copy_of_an_open_item(db, remote_client):
    item = items.deposited(PAGES, access="open")
    assert str(item.pk) in remote_client.get(f"/{item.urn}")["Location"]


@pytest.mark.parametrize(
    ("peer", "headers", "on_site"),
    [
        ("192.0.2.5", {}, True),
        ("::ffff:192.0.2.5", {}, True),
        ("192.0.2.5", {"X-Forwarded-For": "192.0.2.6"}, False),
        ("192.0.2.5", {"Forwarded": "for=192.0.2.6"}, False),
        ("203.0.113.9", {"X-Forwarded-For": "192.0.2.6"}, False),
        ("192.0.2.1", {"X-Forwarded-For": "192.0.2.6"}, True),
        ("192.0.2.1", {"X-Forwarded-For": "192.0.2.6, 203.0.113.9"}, False),
        ("192.0.2.1", {"X-Forwarded-For": "unknown"}, False),
        ("192.0.2.1", {"X-Real-IP": "203.0.113.9"}, False),
        ("192.0.2.1", {}, False),
    ],
)
def test_forwarded_headers_count_only_from_our_proxy(db, settings, peer, headers, on_site):
    settings.TOMBO_ONSITE_NETWORKS, settings.TOMBO_TRUSTED_PROXIES = ["192.0.2.0/24"], ["192.0.2.1"]
    location = Client(REMOTE_ADDR=peer).get(f"/{items.deposited(PAGES).urn}", headers=headers)["Location"]
    assert (location != ORIGINAL) == on_site


def test_a_name_resolves_as_citations_spell_it(db, client):
    urn = items.deposited(PAGES).urn
    spellings = [urn.upper(), urn.replace(":", "%3A"), urn.replace(":", "%253a"), f"{urn}/", f"{urn}."]
    assert {client.get(f"/{text}")["Location"] for text in spellings} == {client.get(f"/{urn}")["Location"]}


def test_a_publications_name_leads_to_its_latest_edition(db, client):
    publication = items.candidate(PAGES).publication
    assert client.get(f"/{publication.urn}")["Location"] == ORIGINAL
    newer = items.deposited(PAGES, publication=publication, at=datetime(2024, 1, 1, tzinfo=UTC))
    items.deposited(PAGES, publication=publication, at=datetime(2023, 1, 1, tzinfo=UTC))
    assert str(newer.pk) in client.get(f"/{publication.urn}")["Location"]


def test_unknown_and_withdrawn_names_say_so(db, client):
    item = items.deposited(PAGES)
    Name.objects.filter(urn=item.urn).update(access="withdrawn")
    statuses = [client.get(f"/{urn}").status_code for urn in (item.urn, "urn:nbn:xx-0", "urn:nbn:%00")]
    assert statuses == [410, 404, 404]


@pytest.mark.parametrize(
    ("rights", "remote", "on_site", "staff"),
    [
        (Rights("open"), True, True, True),
        (Rights("onsite"), False, True, True),
        (Rights("embargo", date(2030, 1, 2), "open"), False, False, True),
        (Rights("embargo", date(2030, 1, 1), "open"), True, True, True),
        (Rights("embargo", date(2030, 1, 1), "onsite"), False, True, True),
        (Rights("withdrawn"), False, False, False),
    ],
)
def test_who_may_see_what(rights, remote, on_site, staff):
    readers = [Reader(on_site=False), Reader(on_site=True), Reader(on_site=False, staff=True)]
    assert [may_see(reader, rights, date(2030, 1, 1)) for reader in readers] == [remote, on_site, staff]
