"""Recall and false alarms of the automatic checks: `python -m benchmarks.checks [--seed N] [--rounds N]`."""

import argparse
import time
from contextlib import contextmanager

import django
from django.conf import settings
from django.db import connection

from tests import services


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=2, help="editions of each kind, for each site")
    options = parser.parse_args()
    services.take_over_environment()
    django.setup()
    from benchmarks import rig
    from benchmarks.checks import trial

    print(f"Seed {options.seed}; {rig.machine()}")
    began, running = time.monotonic(), contextmanager(services.running)
    with running(services.postgres), running(services.redis):
        settings.DATABASES["default"]["NAME"] = "postgres"
        connection.creation.create_test_db(verbosity=0, serialize=False)
        trial.report(list(trial.outcomes(options.seed, options.rounds)))
        connection.close()
    print(f"The run took {time.monotonic() - began:.0f} s.")


main()
