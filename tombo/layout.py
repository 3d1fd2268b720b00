"""What the page layout needs to know, whichever apps are installed."""

from functools import cache, partial

from django.apps import apps
from django.conf import settings
from django.http import HttpRequest


def library(request: HttpRequest) -> dict[str, object]:
    return {
        "library_name": settings.TOMBO_LIBRARY_NAME,
        "library_url": settings.TOMBO_URL,
        # A template calls it, so only a page that asks pays for the query.
        "is_librarian": cache(partial(_is_librarian, request)),
    }


def _is_librarian(request: HttpRequest) -> bool:
    if not apps.is_installed("deposit") or not hasattr(request, "user"):
        return False
    from deposit.people.roles import Role, has_role

    return has_role(request.user, Role.LIBRARIAN)
