"""Removing temporary files that are no longer needed. Deletion comes last, so a crash only leaves it here."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from deposit.models import Item
from deposit.temporary import repository

# How long the files of a discarded or failed item stay.
GRACE = timedelta(days=7)
SAMPLE_LIFE = timedelta(days=1)


def clean() -> None:
    folders = repository.root().glob("????????-????-????-????-????????????")
    items = Item.objects.filter(pk__in=[UUID(folder.name) for folder in folders])
    for item in items.filter(state=Item.State.DEPOSITED):
        repository.remove(item.pk)
    for item in Item.objects.filter(state=Item.State.SAMPLE, started_at__lt=timezone.now() - SAMPLE_LIFE):
        repository.remove(item.pk)
        item.delete()
    expired = Q(state__in=[Item.State.DISCARDED, Item.State.FAILED], decided_at__lt=timezone.now() - GRACE)
    for item in items.filter(expired):
        with transaction.atomic():
            item.elements.all().delete()
            item.archive_files.all().delete()
        repository.remove(item.pk)
