"""Whether this request may see the item that it names. Asked anew for every file."""

import re
from enum import Enum
from uuid import UUID

from django.http import HttpRequest

from deposit.models import Item
from purl.location import reader_of
from purl.rights import Access, Reader, may_see
from replay import passes

ID_PATTERN = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
TICKET_PATTERN = f"{ID_PATTERN}|{passes.PATTERN}"


class Refusal(Enum):
    UNKNOWN = "unknown"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    RESTRICTED = "restricted"


class Refused(Exception):
    def __init__(self, why: Refusal, item: Item | None = None) -> None:
        self.why, self.item = why, item


def admit(request: HttpRequest, ticket: str) -> Item:
    """The item behind an id or a pass. Raises Refused."""
    if signed := passes.read(ticket):
        return _admit_preview(signed)
    item = _item(UUID(ticket)) if re.fullmatch(ID_PATTERN, ticket) else None
    # Nothing tells a stranger that a candidate exists.
    if item is None or item.state != Item.State.DEPOSITED:
        raise Refused(Refusal.UNKNOWN)
    if not item.visible_to(reader_of(request.META)):
        raise _by_rights(item)
    return item


def has_preview(item: Item) -> bool:
    return bool(item.entry_url) and item.state not in (Item.State.DISCARDED, Item.State.FAILED)


def _admit_preview(signed: passes.Pass) -> Item:
    item = _item(signed.item_id)
    if item is None or not has_preview(item):
        raise Refused(Refusal.UNKNOWN)
    if signed.expired:
        raise Refused(Refusal.EXPIRED, item)
    if not may_see(Reader(on_site=False, staff=True), item.rights):
        raise _by_rights(item)
    return item


def _item(item_id: UUID) -> Item | None:
    return Item.objects.select_related("publication", "name").filter(pk=item_id).first()


def _by_rights(item: Item) -> Refused:
    return Refused(Refusal.WITHDRAWN if item.rights.access == Access.WITHDRAWN else Refusal.RESTRICTED, item)
