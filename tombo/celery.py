"""The Celery application. It only wakes workers: the work itself is in `deposit.jobs`."""

from celery import Celery

app = Celery("tombo")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()
