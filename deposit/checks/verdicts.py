"""Asking for a candidate's verdict. `deposit.checks.running` gives it, in a worker."""

from django.db import transaction

from deposit.jobs import queue
from deposit.models import Item, Job, Thumbnail


@transaction.atomic
def request(item: Item) -> None:
    """Call in the transaction of any change to a candidate. Its verdict is empty until the checks end."""
    if Item.objects.filter(pk=item.pk, state=Item.State.CANDIDATE).update(verdict=""):
        item.verdict = ""
        # It may show what has just been pruned.
        Thumbnail.objects.filter(item=item).delete()
        queue.request(Job.Kind.CHECK, item.pk)


def request_after(deposited: Item) -> None:
    """The later candidates of its publication now have another edition to be compared with."""
    later = deposited.publication.items.filter(started_at__gt=deposited.started_at)
    # One that is locked is being decided or changed, and waiting for it could deadlock a bulk decision.
    for item in later.filter(state=Item.State.CANDIDATE).select_for_update(skip_locked=True):
        Item.objects.filter(pk=item.pk).update(verdict="")
        queue.request(Job.Kind.CHECK, item.pk)
