"""Readers' pages. What the library holds is public; the rights decide only who reads the content."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from deposit.models import Item, Publication
from deposit.paging import page_of
from purl.location import reader_of
from purl.rights import Access

RECENT = 9


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "catalogue/home.html", {"items": _listed().order_by("-decided_at")[:RECENT]})


@require_safe
def publication(request: HttpRequest, publication_id: UUID) -> HttpResponse:
    named = Publication.objects.filter(name__published_at__isnull=False).select_related("name")
    publication = get_object_or_404(named, pk=publication_id)
    editions = _listed().filter(publication=publication).order_by("-name__issued_at", "-name_id")
    context = {"publication": publication, "page": page_of(request, editions)}
    return render(request, "catalogue/publication.html", context)


@require_safe
@never_cache
def item(request: HttpRequest, item_id: UUID) -> HttpResponse:
    item = get_object_or_404(_deposited(), pk=item_id)
    if item.rights.access == Access.WITHDRAWN:
        return render(request, "purl/withdrawn.html", {"name": item.name}, status=410)
    context = {"item": item, "readable": item.visible_to(reader_of(request.META))}
    return render(request, "catalogue/item.html", context)


def _deposited() -> QuerySet[Item]:
    return Item.objects.filter(state=Item.State.DEPOSITED).select_related("publication", "name")


def _listed() -> QuerySet[Item]:
    return _deposited().exclude(name__access=Access.WITHDRAWN)
