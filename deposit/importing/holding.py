"""Whether the library already has a file."""

from django.db import connection

from deposit.models import ImportFile, Item

State = ImportFile.State


def holder_of(sha256: str) -> Item | None:
    """A pruned file still counts, so that importing it again does not bring back what was pruned."""
    same = ImportFile.objects.filter(sha256=sha256, state__in=[State.READING, State.IMPORTED])
    # Most files are new, and the join costs several times as much.
    if not same.exists():
        return None
    kept = same.exclude(item__state__in=[Item.State.DISCARDED, Item.State.FAILED])
    return file.item if (file := kept.select_related("item").first()) else None


def lock(name: str) -> None:
    """Until commit. It makes one of two imports that arrive together wait for the other."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"import {name}"])
