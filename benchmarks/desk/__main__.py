"""Each list of a small library beside the same list of a large one: `python -m benchmarks.desk`."""

import os
from contextlib import contextmanager

import django

from tests import services

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from benchmarks.desk.measuring import main  # noqa: E402

with contextmanager(services.running)(services.postgres), contextmanager(services.running)(services.redis):
    raise SystemExit(main())
