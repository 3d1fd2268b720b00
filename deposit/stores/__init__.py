"""Places that keep bytes under keys: a folder on a disk, or a prefix in an S3 bucket."""

from pathlib import Path

from deposit.stores.base import Entry, Space, Store, StoreError
from deposit.stores.disk import DiskStore
from deposit.stores.s3 import S3Store
from formats import locations

__all__ = ["Entry", "Space", "Store", "StoreError", "at"]


def at(location: str | Path | locations.Bucket) -> Store:
    """Nothing is opened yet. Text is a path or a URL, as in the settings."""
    place = locations.parse(location) if isinstance(location, str) else location
    return DiskStore(place) if isinstance(place, Path) else S3Store(place)
