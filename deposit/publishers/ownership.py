"""What is a user's own. Every door looks things up here, so another publisher's are simply not found."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from deposit.models import Delivery, Item, Publication


def publications(user: User) -> QuerySet[Publication]:
    """Those that they may deliver for."""
    rows = Publication.objects.select_related("name")
    return rows if user.is_staff else rows.filter(depositors=user)


def sent(user: User) -> QuerySet[Delivery]:
    """The deliveries that they may change."""
    return _deliveries().filter(sender=user)


def deliveries(user: User) -> QuerySet[Delivery]:
    """The deliveries whose receipts they may read."""
    return _deliveries() if user.is_staff else sent(user)


def items(user: User) -> QuerySet[Item]:
    rows = Item.objects.exclude(state__in=Item.TRIALS)
    return rows if user.is_staff else rows.filter(pk__in=Delivery.objects.filter(sender=user).values("item"))


def _deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.select_related("publication__name", "item__name")
