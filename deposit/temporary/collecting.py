"""An item's way into the temporary repository: begun, then submitted for review or failed."""

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from deposit.errors import Refused
from deposit.jobs import queue
from deposit.models import Event, Finding, Item, Job, Publication
from deposit.models.event import Agent


def start_harvest(publication: Publication, *, by: Agent) -> Item:
    if not publication.seeds:
        raise Refused(_("“%s” has no seed, so there is nothing to harvest.") % publication)
    try:
        with transaction.atomic():
            item = Item.objects.create(publication=publication)
            Event.record(item, Event.Kind.HARVEST_STARTED, by=by)
            queue.request(Job.Kind.HARVEST, item.pk)
    except IntegrityError:
        running = publication.items.latest("started_at")
        raise Refused(
            _("“%(title)s” is already being harvested, as item %(id)s.")
            % {"title": publication, "id": running.pk}
        ) from None
    return item


@transaction.atomic
def submit(item: Item) -> None:
    """Put a collected item in the review queue."""
    item.move(Item.State.COLLECTING, to=Item.State.CANDIDATE, collected_at=timezone.now())
    Event.record(item, Event.Kind.COLLECTED)


@transaction.atomic
def fail(item: Item, *, code: str, reason: str) -> None:
    now = timezone.now()
    item.move(Item.State.COLLECTING, to=Item.State.FAILED, collected_at=now, decided_at=now, reason=reason)
    item.findings.create(code=code, level=Finding.Level.ERROR, message=reason)
    Event.record(item, Event.Kind.FAILED, detail=reason)
