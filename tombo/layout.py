"""What the page layout needs to know, whichever apps are installed."""

from django.conf import settings
from django.http import HttpRequest


def library(request: HttpRequest) -> dict[str, str]:
    return {"library_name": settings.TOMBO_LIBRARY_NAME, "library_url": settings.TOMBO_URL}
