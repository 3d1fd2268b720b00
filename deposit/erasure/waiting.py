"""What an erasure has to wait for."""

from django.utils.translation import gettext as _

from deposit.models import Item

UNSETTLED = (Item.State.COLLECTING, Item.State.SAMPLING, Item.State.DEPOSITING)


class Busy(Exception):
    """It is no failure. The message says what the erasure waits for."""


def require_settled(item: Item) -> None:
    """Call in a transaction. Nothing else is writing its files, and its clearance keeps that so."""
    item.refresh_from_db(from_queryset=Item.objects.select_for_update(no_key=True))
    if item.state in UNSETTLED or item.prunings.filter(done=False).exists():
        raise on_item(item)


def on_item(item: Item) -> Busy:
    return Busy(
        _("It waits for other work on %(item)s to end (item %(id)s).") % {"item": item, "id": item.pk}
    )
