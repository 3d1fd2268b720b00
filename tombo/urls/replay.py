from django.urls import path, re_path

from replay import notices, views
from replay.admission import TICKET_PATTERN
from replay.health import healthz

urlpatterns = [
    path("healthz", healthz),
    re_path(
        rf"^(?P<ticket>{TICKET_PATTERN})/(?P<timestamp>[0-9]{{4,14}})(?P<flag>id_|)/(?P<rest>[\s\S]+)",
        views.fixed_route,
    ),
]

handler404 = notices.unknown
