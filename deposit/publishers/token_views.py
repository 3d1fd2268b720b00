"""A user's API tokens."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from deposit.desk import StaffRequest, signed_in_only
from deposit.publishers.forms import TokenForm
from purl import tokens

MAX_TOKENS = 100


@signed_in_only
def listing(request: StaffRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST if request.method == "POST" else None), None
    own = request.user.tokens.order_by("-created_at")
    if form.is_valid():
        if own.filter(label=form.cleaned_data["label"]).exists():
            form.add_error("label", _("You already have a token of that name."))
        elif own.count() >= MAX_TOKENS:
            form.add_error(None, _("You can have up to %d tokens. Revoke one first.") % MAX_TOKENS)
        else:
            # Shown in this answer, since a redirect would have to store it in the session.
            form, secret = TokenForm(), tokens.issue(request.user, form.cleaned_data["label"])
    return render(request, "publishers/tokens.html", {"form": form, "secret": secret, "tokens": own})


@signed_in_only
@require_POST
def revoke(request: StaffRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=token_id)
    tokens.revoke(token)
    messages.success(request, _("“%s” was revoked, and no longer works.") % token.label)
    return redirect("tokens")
