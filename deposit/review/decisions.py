"""What happens when an operator presses Deposit or Discard."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from deposit.jobs import queue
from deposit.models import Event, Item, Job, Publication
from deposit.models.event import Agent
from deposit.typed import clean_text
from purl import names, urns
from purl.models import Name

MAX_REASON = 2000


def deposit(item: Item, *, by: Agent) -> None:
    """Accept a candidate and reserve its URN. `permanent.ingest` then moves the bytes.

    Asking again while that is unfinished only retries it, under the same URN.
    """
    with transaction.atomic():
        item.refresh_from_db(from_queryset=Item.objects.select_for_update())
        if item.state != Item.State.DEPOSITING:
            item.move(Item.State.CANDIDATE, to=Item.State.DEPOSITING, decided_at=timezone.now())
            item.name = _mint(item)
            item.save(update_fields=["name"])
            Event.record(item, Event.Kind.ACCEPTED, by=by, detail=item.name.urn)
        queue.request(Job.Kind.DEPOSIT, item.pk)


def discard(item: Item, *, by: Agent, reason: str) -> None:
    """Reject a candidate. Its files stay for `cleaning.GRACE`."""
    reason = clean_text(reason, what=_("The reason for discarding"), limit=MAX_REASON)
    with transaction.atomic():
        item.move(Item.State.CANDIDATE, to=Item.State.DISCARDED, decided_at=timezone.now(), reason=reason)
        Event.record(item, Event.Kind.DISCARDED, by=by, detail=reason)


def _mint(item: Item) -> Name:
    publication = Publication.objects.select_for_update(no_key=True).get(pk=item.publication_id)
    name = None
    while name is None:
        publication.last_edition += 1
        name = names.reserve(urns.compose(publication.number, publication.last_edition))
    publication.save(update_fields=["last_edition"])
    return name
