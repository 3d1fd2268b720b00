"""Use over a period, both of whose days are included. `items` narrows it, and None is every item."""

from datetime import date
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet, Sum

from deposit.models import Item, ViewCount
from purl.models import ResolutionCount

Items = QuerySet[Item] | None


class Use(NamedTuple):
    resolutions_on_site: int = 0
    resolutions_remote: int = 0
    views_on_site: int = 0
    views_remote: int = 0

    @property
    def resolutions(self) -> int:
        return self.resolutions_on_site + self.resolutions_remote

    @property
    def views(self) -> int:
        return self.views_on_site + self.views_remote


def use(first_day: date, last_day: date, items: Items = None) -> Use:
    return Use(*map(sum, zip(*use_by_day(first_day, last_day, items).values(), strict=True)))


def use_by_day(first_day: date, last_day: date, items: Items = None) -> dict[date, Use]:
    """In order, without the days that had none."""
    resolutions, views = _counts(first_day, last_day, items)
    return dict(sorted(_joined(_sums(resolutions, "day"), _sums(views, "day")).items()))


def use_by_item(first_day: date, last_day: date, items: Items = None) -> dict[UUID, Use]:
    """Without the items that had none."""
    resolutions, views = _counts(first_day, last_day, items)
    named = dict(Item.objects.filter(name__in=resolutions.values("name")).values_list("name", "pk"))
    by_item = {named[name]: sums for name, sums in _sums(resolutions, "name").items() if name in named}
    return _joined(by_item, _sums(views, "item"))


def _counts(first_day: date, last_day: date, items: Items) -> tuple[QuerySet[Any], QuerySet[Any]]:
    # The resolver also counts names that are no item's.
    names = (Item.objects.all() if items is None else items).values("name")
    resolutions = ResolutionCount.objects.filter(day__range=(first_day, last_day), name__in=names)
    views = ViewCount.objects.filter(day__range=(first_day, last_day))
    return resolutions, views if items is None else views.filter(item__in=items.values("pk"))


def _sums(counts: QuerySet[Any], by: str) -> dict[Any, tuple[int, int]]:
    rows = counts.values_list(by).annotate(inside=Sum("on_site"), outside=Sum("remote"))
    return {key: (inside, outside) for key, inside, outside in rows}


def _joined(resolutions: dict[Any, tuple[int, int]], views: dict[Any, tuple[int, int]]) -> dict[Any, Use]:
    none = (0, 0)
    return {key: Use(*resolutions.get(key, none), *views.get(key, none)) for key in resolutions | views}
