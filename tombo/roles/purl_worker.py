"""The RQ worker, which does the resolver's own jobs."""

import time
from typing import Any

from django.db import connections
from django_rq.workers import get_worker
from rq import Worker

from purl import jobs
from tombo.roles import pulse

BEAT_SECONDS = 3
WAKE_SECONDS = 30


class PulsingWorker(Worker):
    woken_at = 0.0

    def subscribe(self) -> None:
        """Nothing sends it commands, and ending the thread that listens can hold up a stop for a minute."""

    def heartbeat(self, *args: Any, **kwargs: Any) -> None:
        super().heartbeat(*args, **kwargs)
        pulse.beat("purl-worker")
        if self.get_state() == "idle" and time.monotonic() - self.woken_at > WAKE_SECONDS:
            self.woken_at = time.monotonic()
            jobs.wake()


def work() -> None:
    # Each job is forked, and must not share a connection.
    connections.close_all()
    # An idle worker wakes 15 seconds before its time to live is over.
    worker = get_worker(
        "purl", worker_class=PulsingWorker, worker_ttl=15 + BEAT_SECONDS, job_monitoring_interval=BEAT_SECONDS
    )
    worker.work(logging_level="WARNING")
