"""Opening and saving a harvest. Each function is one transaction under the job's lease."""

from dataclasses import asdict
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F
from psycopg2.extras import execute_values

from deposit.jobs.leases import Lease
from deposit.models import Finding, Item
from deposit.registry.rules import Rules
from deposit.temporary import segments
from harvester.crawling import frontier
from harvester.crawling.journal import Batch, Journal
from harvester.fetching import client
from harvester.models import Harvest, RobotsFile
from harvester.policy.scope import Lead, Scope


@transaction.atomic
def resume(lease: Lease) -> tuple[Harvest, Journal, list[RobotsFile]] | None:
    """Take up a harvest where its last commit left it, or begin it. None if it is over."""
    lease.check(progress=False)
    item = Item.objects.select_related("publication__name").get(pk=lease.subject)
    if item.state != Item.State.COLLECTING:
        lease.finish()
        return None
    harvest = Harvest.objects.filter(item=item).first() or _begin(item)
    harvest.item = item
    segments.cut_tails(item)
    writer = segments.Segments(item.pk, _about(item), harvest.resumable_warc)
    Harvest.objects.filter(pk=item.pk).update(resumable_warc="")
    journal = Journal(writer, Scope(harvest.anchors, Rules.of(harvest.rules)), item.files, item.size)
    return harvest, journal, list(harvest.robots_files.all())


@transaction.atomic
def save(lease: Lease, batch: Batch) -> None:
    item_id = lease.subject
    lease.check(progress=bool(batch.outcomes))
    segments.commit(item_id, batch.warc_sizes)
    if batch.elements:
        _insert_elements(lease, batch)
    frontier.settle(batch.outcomes)
    frontier.add(item_id, batch.offers)
    if batch.anchors:
        Harvest.objects.filter(pk=item_id).update(anchors=batch.anchors)
    for finding in batch.findings:
        finding.item_id = item_id
    Finding.objects.bulk_create(batch.findings)
    for file in batch.robots_files:
        file.harvest_id = item_id
    RobotsFile.objects.bulk_create(
        batch.robots_files,
        update_conflicts=True,
        unique_fields=["harvest", "origin"],
        update_fields=["text", "fetched_at"],
    )


@transaction.atomic
def suspend(lease: Lease, warc: str, *, after: float = 0, note: str = "") -> None:
    """Hand the harvest back, with all of it saved."""
    lease.release(after=after, note=note)
    Harvest.objects.filter(pk=lease.subject).update(resumable_warc=warc)


def _begin(item: Item) -> Harvest:
    seeds, rules = item.publication.seeds, item.publication.rules
    deadline = item.started_at + timedelta(seconds=rules.max_seconds)
    harvest = Harvest.objects.create(
        item=item, seeds=seeds, anchors=seeds, rules=asdict(rules), deadline=deadline
    )
    frontier.add(item.pk, [frontier.Offer(Lead(seed)) for seed in seeds])
    return harvest


def _about(item: Item) -> dict[str, str]:
    return {
        "software": client.software(),
        "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
        "operator": settings.TOMBO_LIBRARY_NAME or settings.TOMBO_CONTACT_URL,
        "http-header-user-agent": client.user_agent(),
        "robots": "obey",
        "isPartOf": item.publication.urn,
        "description": f"{item.publication.title}, item {item.pk.urn}",
    }


def _insert_elements(lease: Lease, batch: Batch) -> None:
    # Model instances and `bulk_create` would take longer than fetching the files did.
    columns = list(batch.elements[0])
    names = ", ".join(f'"{column}"' for column in columns)
    rows = [(lease.subject, *(element[column] for column in columns)) for element in batch.elements]
    with connection.cursor() as cursor:
        execute_values(
            cursor, f"INSERT INTO deposit_element (item_id, {names}) VALUES %s", rows, page_size=1000
        )
    Item.objects.filter(pk=lease.subject).update(
        files=F("files") + len(rows), size=F("size") + sum(element["size"] for element in batch.elements)
    )
