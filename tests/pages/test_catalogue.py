import pytest
from django.urls import reverse

from purl.models import Name
from tests import items

pytestmark = pytest.mark.django_db

SITE = {"http://revista.example/": "Olá"}


def test_readers_see_deposited_editions_and_never_candidates(remote_client):
    deposited = items.deposited(SITE)
    candidate = items.candidate(SITE, publication=deposited.publication)
    for url in ("/", reverse("publication", args=[deposited.publication_id])):
        page = remote_client.get(url).text
        assert reverse("item", args=[deposited.pk]) in page
        assert str(candidate.pk) not in page
    assert remote_client.get(reverse("item", args=[candidate.pk])).status_code == 404


def test_the_landing_page_offers_what_this_reader_may_have(client, remote_client):
    url = reverse("item", args=[items.deposited(SITE, access="onsite").pk])
    assert "Read this edition" in client.get(url).text
    remote = remote_client.get(url)
    assert "Read this edition" not in remote.text
    assert "only on its premises" in remote.text
    assert "Go to the original" in remote.text
    assert "no-store" in remote["Cache-Control"]


def test_a_withdrawn_edition_leaves_the_lists_and_its_page_says_so(client):
    item = items.deposited(SITE)
    Name.objects.filter(pk=item.name_id).update(access="withdrawn")
    for url in ("/", reverse("publication", args=[item.publication_id])):
        assert item.urn not in client.get(url).text
    for url in (reverse("item", args=[item.pk]), f"/{item.urn}"):
        response = client.get(url)
        assert response.status_code == 410
        assert "Withdrawn from view" in response.text
