"""The figures by which an operator sizes up an item."""

from dataclasses import dataclass

from django.db.models import Count, Q

from deposit.models import Item

_PAGE_TYPES = ("text/html", "application/xhtml+xml")


@dataclass(frozen=True)
class Figures:
    pages: int
    images: int
    errors: int


def figures_of(item: Item) -> Figures:
    served = Q(status__range=(200, 299))
    return Figures(
        **item.elements.aggregate(
            pages=Count("pk", filter=served & Q(mime__in=_PAGE_TYPES)),
            images=Count("pk", filter=served & Q(mime__startswith="image/")),
            errors=Count("pk", filter=Q(status__gte=400)),
        )
    )
