"""Keeping those who add to the index apart from those who remove from it."""

import zlib

from django.db import connection

_INDEX = zlib.crc32(b"index") >> 1


def for_adding() -> None:
    """Until this transaction ends, nothing is swept from the index."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock_shared(%s, 0)", [_INDEX])


def for_removing() -> None:
    """Until this transaction ends, nobody comes to rely on a row that it takes for unused."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s, 0)", [_INDEX])
