import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from django.db import connection
from django.db.models.functions import Now

from deposit.jobs import leases
from deposit.models import Job
from deposit.permanent import repository
from purl.models import Name
from search.index import indexing, reading, saving
from search.models import Passage, Sighting, Surrogate, Text
from search.tasks import index_item
from tests import items
from tombo.cli import main

SITE = "http://example.org/"


def pages(count):
    return {f"{SITE}{number}": f"page number {number}" for number in range(count)}


def counts():
    return tuple(model.objects.count() for model in (Text, Surrogate, Sighting))


def warc_of(item):
    return repository.warc_path(item.pk, "test.warc.gz")


def tombo(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_an_unchanged_edition_is_not_even_read_and_adds_only_sightings(publish):
    first = publish(pages(3))
    second = items.deposited(pages(3), publication=first.publication)
    warc_of(second).unlink()
    index_item(str(second.pk))
    assert counts() == (3, 3, 6)


def test_changed_markup_is_no_new_version_but_an_edit_of_the_same_size_is(publish):
    publish({SITE: "<p id=1>cat"})
    publish({SITE: "<p id=2>cat"})
    assert counts() == (1, 1, 2)
    publish({SITE: "<p id=2>cot"})
    assert counts() == (2, 2, 3)


def test_an_unreadable_file_costs_only_its_own_text_and_is_reported(publish, names):
    item = publish({SITE + "bad.pdf": b"%PDF-", SITE + "a": "sound"})
    assert names("sound") == ["a"]
    assert "bad.pdf cannot be searched: it is not a sound PDF" in item.findings.get(code="no-text").message


def test_work_is_done_in_slices_and_resumes_after_its_worker_died(db, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_FILES", 2)
    monkeypatch.setattr(indexing, "SLICE_SECONDS", 0)
    item = items.deposited(pages(5))
    index_item(str(item.pk))
    assert counts() == (2, 2, 2)
    assert leases.take(Job.Kind.INDEX)
    index_item(str(item.pk))
    assert counts() == (2, 2, 2)
    indexing.backlog().update(due_at=Now())
    indexing.wait()
    assert counts() == (5, 5, 5)


def test_a_worker_that_lost_its_lease_saves_nothing(db, monkeypatch):
    item, read = items.deposited(pages(2)), reading.read

    def overtaken(*arguments):
        indexing.backlog().update(token=None)
        return read(*arguments)

    monkeypatch.setattr(reading, "read", overtaken)
    index_item(str(item.pk))
    assert counts() == (0, 0, 0)


@pytest.mark.django_db(transaction=True)
def test_two_workers_with_the_same_pages_neither_deadlock_nor_duplicate(monkeypatch):
    editions = [items.deposited(pages(150)), items.deposited(dict(reversed(pages(150).items())))]
    together, save = threading.Barrier(2, timeout=30), saving.save

    def save_together(batch):
        together.wait()
        save(batch)

    def work(item):
        try:
            index_item(str(item.pk))
        finally:
            connection.close()

    monkeypatch.setattr(reading, "BATCH_SECONDS", 60)
    monkeypatch.setattr(saving, "save", save_together)
    with ThreadPoolExecutor() as pool:
        list(pool.map(work, editions))
    assert counts() == (150, 150, 300)
    assert Passage.objects.count() == 300
    assert not indexing.backlog()


def test_the_commands_index_and_search_as_staff(db):
    item = items.deposited(pages(3))
    Name.objects.filter(pk=item.name_id).update(access="embargo")
    assert json.loads(tombo("index", "--wait", "--json").stdout) == {"surrogates": 3, "waiting": 0}
    found = json.loads(tombo("search", "-2 page", "--limit", "1", "--json").stdout)
    assert (found["total"], [hit["urn"] for hit in found["hits"]]) == (2, [item.urn])
    assert "page number 1" in tombo("search", "1").stdout
    refused = tombo("search", "&")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "Type a word" in refused.stderr


def test_waiting_fails_plainly_on_a_job_that_gave_up_until_it_is_started_again(db, monkeypatch):
    monkeypatch.setattr(leases, "MAX_ATTEMPTS", 1)
    warc = warc_of(item := items.deposited(pages(1)))
    moved = warc.rename(warc.with_suffix(".away"))
    failed = tombo("index", "--wait")
    assert failed.exit_code == 1
    assert f"Indexing item {item.pk} gave up: [Errno 2]" in failed.stderr
    moved.rename(warc)
    tombo("index")
    assert json.loads(tombo("index", "--wait", "--json").stdout)["surrogates"] == 1
