"""The registry's pages."""

from uuid import UUID

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from deposit.desk import StaffRequest, staff_only
from deposit.errors import Refused
from deposit.models import Item, Publication
from deposit.paging import page_of
from deposit.registry.forms import RegistrationForm
from deposit.temporary import collecting


@staff_only
@require_safe
def publications(request: StaffRequest) -> HttpResponse:
    deposited = Item.objects.filter(publication=OuterRef("pk"), state=Item.State.DEPOSITED)
    rows = (
        Publication.objects.select_related("name")
        .annotate(last_deposit=Subquery(deposited.order_by("-decided_at").values("decided_at")[:1]))
        .order_by("title", "number")
    )
    return render(request, "registry/publications.html", {"page": page_of(request, rows)})


@staff_only
@require_http_methods(["GET", "HEAD", "POST"])
def register(request: StaffRequest) -> HttpResponse:
    form = RegistrationForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            publication = form.register(by=request.user)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            names = {"urn": publication.urn, "seed": publication.seed_url}
            messages.success(request, _("Registered as %(urn)s. Harvests will start at %(seed)s") % names)
            return redirect("desk-publication", publication.pk)
    return render(request, "registry/register.html", {"form": form})


@staff_only
@require_safe
def publication(request: StaffRequest, publication_id: UUID) -> HttpResponse:
    publication = get_object_or_404(Publication.objects.select_related("name"), pk=publication_id)
    editions = publication.items.exclude(state__in=Item.TRIALS).select_related("name")
    context = {
        "publication": publication,
        "running": publication.items.filter(state=Item.State.COLLECTING).first(),
        "page": page_of(request, editions.order_by("-started_at", "pk")),
        "events": publication.events.filter(item=None),
    }
    return render(request, "registry/publication.html", context)


@staff_only
@require_POST
def harvest(request: StaffRequest, publication_id: UUID) -> HttpResponse:
    publication = get_object_or_404(Publication, pk=publication_id)
    try:
        item = collecting.start_harvest(publication, by=request.user)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("desk-publication", publication.pk)
    return redirect("desk-item", item.pk)
