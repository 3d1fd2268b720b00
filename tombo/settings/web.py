"""The whole application: the library's site, the workers and the commands."""

import tombo.celery  # noqa: F401  (whatever has these settings may wake a worker)
from tombo.settings.common import *  # noqa: F403
from tombo.settings.common import INSTALLED_APPS, REDIS_URL

INSTALLED_APPS = [*INSTALLED_APPS, "django_htmx", "django_rq", "deposit", "harvester", "search", "replay"]
ROOT_URLCONF = "tombo.urls.web"

RQ_QUEUES = {"purl": {"URL": REDIS_URL}}
CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "deposit.tasks.sweep", "schedule": 5, "options": {"expires": 5}},
}
