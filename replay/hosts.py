"""Middleware that leaves an item's host wholly to that item, `/static/` and `/healthz` included."""

from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse

from replay import addresses, views
from replay.health import healthz

Handler = Callable[[HttpRequest], HttpResponseBase]


def dispatch(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        try:
            ticket = addresses.ticket_in_host(request)
        except DisallowedHost:
            # A load balancer or a container runtime asks by whatever name it knows.
            if request.path == "/healthz":
                return healthz(request)
            raise
        response = get_response(request) if ticket is None else views.item_host(request, ticket)
        if request.method == "HEAD" and isinstance(response, StreamingHttpResponse):
            response.streaming_content = []
        return response

    return middleware
