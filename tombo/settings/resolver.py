"""The resolver alone: `purl` and Django's sign-in, with no Celery. It answers without Redis."""

from tombo.settings.common import *  # noqa: F403

ROOT_URLCONF = "tombo.urls.resolver"
