"""The job that checks a candidate."""

from uuid import UUID

from django.db import transaction

from deposit.checks import changes
from deposit.jobs import leases
from deposit.models import Item, Job


def check(item_id: UUID | str) -> None:
    with leases.claim(Job.Kind.CHECK, item_id) as lease:
        if lease:
            with transaction.atomic():
                item = Item.objects.select_for_update().get(pk=item_id)
                lease.finish()
                changes.record(item, changes.last_deposited(item))
