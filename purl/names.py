"""Reserving, publishing and finding names."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from purl import urns
from purl.models import Copy, Name
from purl.rights import Rights


def reserve(urn: str) -> Name | None:
    """Take a name for good. None if it was already taken."""
    name, created = Name.objects.get_or_create(urn=urn)
    return name if created else None


@transaction.atomic
def publish(
    name: Name,
    *,
    title: str,
    rights: Rights,
    copies: Sequence[tuple[Copy.Kind, str]],
    series: Name | None = None,
    issued_at: datetime | None = None,
) -> None:
    """Make a name resolve, or bring a published one up to date."""
    name.published_at = name.published_at or timezone.now()
    name.title, name.series, name.issued_at = title, series, issued_at
    name.access, name.embargo_until = rights.access, rights.embargo_until
    name.after_embargo = rights.after_embargo
    name.save()
    name.copies.all().delete()
    Copy.objects.bulk_create(
        Copy(name=name, position=position, kind=kind, location=location)
        for position, (kind, location) in enumerate(copies)
    )


def set_rights(chosen: QuerySet[Name], rights: Rights) -> None:
    chosen.update(
        access=rights.access, embargo_until=rights.embargo_until, after_embargo=rights.after_embargo
    )


def find(text: str) -> Name | None:
    """The published name spelt exactly so or, failing that, leniently."""
    if "\0" in text:
        return None
    published = Name.objects.filter(published_at__isnull=False)
    return published.filter(urn=text).first() or published.filter(urn=urns.lenient(text)).first()
