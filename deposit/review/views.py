"""The review queue, and the page that follows an item from its harvest to its URN."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import retarget

from deposit.desk import StaffRequest, staff_only
from deposit.errors import AlreadyDecided, Refused
from deposit.models import Finding, Item, Job
from deposit.paging import page_of
from deposit.review import decisions
from deposit.review.figures import figures_of
from deposit.review.forms import DiscardForm

State = Item.State

# Each tab's label, states and order. Work is taken oldest first; history is read newest first.
TABS = {
    "waiting": (_("Awaiting review"), [State.CANDIDATE], "started_at"),
    "running": (_("In progress"), [State.COLLECTING, State.DEPOSITING], "started_at"),
    "failed": (_("Failed"), [State.FAILED], "-started_at"),
    "deposited": (_("Deposited"), [State.DEPOSITED], "-started_at"),
    "discarded": (_("Discarded"), [State.DISCARDED], "-started_at"),
}
JOBS = {State.COLLECTING.value: Job.Kind.HARVEST, State.DEPOSITING.value: Job.Kind.DEPOSIT}
FINDINGS_SHOWN = 200


@staff_only
@require_safe
def queue(request: StaffRequest) -> HttpResponse:
    shown = request.GET["show"] if request.GET.get("show") in TABS else "waiting"
    counts = dict(Item.objects.values_list("state").annotate(Count("pk")))
    tabs = [
        {
            "url": f"?show={name}",
            "label": label,
            "current": name == shown,
            "count": sum(counts.get(state, 0) for state in states),
        }
        for name, (label, states, _order) in TABS.items()
    ]
    _label, states, order = TABS[shown]
    findings = Finding.objects.filter(item=OuterRef("pk")).values("item").annotate(n=Count("pk")).values("n")
    stalled = Job.objects.filter(subject=OuterRef("pk"), kind__in=JOBS.values()).values("error")[:1]
    rows = (
        Item.objects.filter(state__in=states)
        .select_related("publication", "name")
        .annotate(finding_count=Subquery(findings), stalled=Subquery(stalled))
        .order_by(order, "pk")
    )
    context = {"tabs": tabs, "shown": shown, "page": page_of(request, rows)}
    return render(request, "review/queue.html", context)


@staff_only
@require_safe
def item(request: StaffRequest, item_id: UUID) -> HttpResponse:
    return render(request, "review/item.html", _sheet(request, _find(item_id), DiscardForm()))


@staff_only
@require_safe
def progress(request: StaffRequest, item_id: UUID) -> HttpResponse:
    """The running figures or, once the state has changed, all of the page below its messages."""
    item = _find(item_id)
    if item.state == request.GET.get("state"):
        return render(request, "review/progress.html", {"item": item, "job": _job(item)})
    return retarget(render(request, "review/sheet.html", _sheet(request, item, DiscardForm())), "#sheet")


@staff_only
@require_POST
def deposit(request: StaffRequest, item_id: UUID) -> HttpResponse:
    try:
        decisions.deposit(_find(item_id), by=request.user)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("desk-item", item_id)


@staff_only
@require_POST
def discard(request: StaffRequest, item_id: UUID) -> HttpResponse:
    item, form = _find(item_id), DiscardForm(request.POST)
    if form.is_valid():
        try:
            decisions.discard(item, by=request.user, reason=form.cleaned_data["reason"])
        except AlreadyDecided as refusal:
            messages.error(request, str(refusal))
        except Refused as refusal:
            form.add_error("reason", str(refusal))
    if form.errors:
        return render(request, "review/item.html", _sheet(request, item, form))
    return redirect("desk-item", item_id)


def _find(item_id: UUID) -> Item:
    editions = Item.objects.exclude(state__in=Item.TRIALS)
    return get_object_or_404(editions.select_related("publication", "name"), pk=item_id)


def _job(item: Item) -> Job | None:
    return Job.objects.filter(subject=item.pk, kind=JOBS[item.state]).first() if item.state in JOBS else None


def _sheet(request: StaffRequest, item: Item, form: DiscardForm) -> dict[str, Any]:
    context = {
        "item": item,
        "running": item.state in JOBS,
        "job": _job(item),
        "form": form,
        "events": item.events.all(),
    }
    if item.state == State.COLLECTING:
        return context
    # The page gives a failure's cause at the top.
    findings = item.findings.exclude(message=item.reason)
    return context | {
        "figures": figures_of(item),
        "findings": findings[:FINDINGS_SHOWN],
        "findings_left_out": findings[FINDINGS_SHOWN:].count(),
        "page": page_of(request, item.elements.order_by("key", "pk")),
    }
