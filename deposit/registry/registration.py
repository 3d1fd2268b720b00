"""Entering a publication in the registry."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.utils.translation import gettext as _

from deposit.errors import Refused
from deposit.jobs import leases, queue
from deposit.models import Event, Job, Publication
from deposit.models.event import Agent
from deposit.permanent import repository
from deposit.registry.rules import clean_rules
from deposit.registry.seeds import clean_seeds
from deposit.typed import clean_text
from purl import names, urns
from purl.models import Copy, Name
from purl.rights import Access

logger = logging.getLogger(__name__)


def register(
    title: str,
    *,
    by: Agent,
    seeds: Iterable[str] = (),
    publisher: str = "",
    access: str = Access.ONSITE,
    rules: Mapping[str, Any] | None = None,
) -> Publication:
    """Register a publication and give it a URN. One with no seed waits for deliveries."""
    if access not in (Access.OPEN, Access.ONSITE):
        raise Refused(_("The access must be open or onsite."))
    publication = Publication(
        title=clean_title(title),
        publisher=clean_publisher(publisher),
        seeds=clean_seeds(seeds),
        own_rules=clean_rules(rules or {}),
        access=access,
    )
    publication.mode = Publication.Mode.HARVEST if publication.seeds else Publication.Mode.DELIVERY
    with transaction.atomic():
        publication.number, publication.name = _mint()
        publication.save()
        Event.record(publication, Event.Kind.REGISTERED, by=by)
        queue.request(Job.Kind.RECORD, publication.pk, wake_worker=False)
    try:
        store_record(publication.pk)
    except OSError:
        logger.exception("The record of %s is not in storage yet; a worker will try again", publication.urn)
    return publication


def clean_title(title: str) -> str:
    return clean_text(title, what=_("The title"), limit=1000)


def clean_publisher(publisher: str) -> str:
    return clean_text(publisher, what=_("The publisher"), limit=500, required=False)


def store_record(publication_id: UUID | str) -> None:
    """Write the publication's record to the permanent repository; its URN resolves from then on."""
    with leases.claim(Job.Kind.RECORD, publication_id) as lease:
        if not lease:
            return
        publication = Publication.objects.get(pk=publication_id)
        if publication.name is None:
            lease.finish()
            return
        repository.store_publication(publication)
        with transaction.atomic():
            lease.finish()
            names.publish(
                publication.name,
                title=publication.title,
                rights=publication.rights,
                copies=[(Copy.Kind.ORIGINAL, seed) for seed in publication.seeds[:1]],
            )


def _mint() -> tuple[int, Name]:
    while True:
        with connection.cursor() as cursor:
            cursor.execute("SELECT nextval('deposit_publication_number')")
            (number,) = cursor.fetchone()
        if name := names.reserve(urns.compose(number)):
            return number, name
