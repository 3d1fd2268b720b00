from django.core.wsgi import get_wsgi_application

from tombo import health, startup

startup.load("resolver")
from purl.answering import gateway  # noqa: E402  (it imports models)

application = health.with_checks(
    gateway.in_front_of(get_wsgi_application()), {"/healthz": health.missing_for_itself}
)
