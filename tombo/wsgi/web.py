from django.core.wsgi import get_wsgi_application

from tombo import health, startup

startup.load("web")
from purl.answering import gateway  # noqa: E402  (it imports models)

application = health.with_checks(
    gateway.in_front_of(get_wsgi_application()),
    {"/healthz": health.missing_anywhere, "/healthz/web": health.missing_for_itself},
)
