from django.db import models

from deposit.models.item import Item
from purl.models.use import DayOfUse


class ViewCount(DayOfUse):
    """The pages and documents of an item that were shown to readers."""

    pk = models.CompositePrimaryKey("day", "item")
    # A deposited item's row is never deleted, and counting must not wait for a lock on it.
    item = models.ForeignKey(Item, models.DO_NOTHING, db_constraint=False, related_name="+")

    def __str__(self) -> str:
        return f"{self.item_id} {self.day}"
