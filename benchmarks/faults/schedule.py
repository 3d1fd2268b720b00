"""The faults. A seed fixes their order, targets and pauses; what each one meets is up to the machine."""

import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import psutil
import redis

from benchmarks.faults.cluster import Cluster, family, kill
from tests.instances import eventually


class Fault(NamedTuple):
    kind: str
    # Seconds of peace before it.
    pause: float
    # Seconds for which a server then stays down.
    outage: float
    # Chooses among workers, and among their processes.
    pick: int
    # Whether a killed role loses its home.
    wipe: bool


def _kill_role(role: str) -> Callable[[Cluster, Fault], None]:
    return lambda cluster, fault: cluster.restart(_running(cluster, role, fault), wipe=fault.wipe)


def _kill_process(cluster: Cluster, fault: Fault) -> None:
    """As the kernel does when memory is short. One that is at work, if any is."""
    processes = family(cluster.roles[_running(cluster, "worker", fault)])[1:]
    with suppress(psutil.NoSuchProcess):
        busy = [each for each in processes if each.status() == psutil.STATUS_RUNNING] or processes
        busy[fault.pick % len(busy)].kill()


def _restart_postgres(cluster: Cluster, fault: Fault) -> None:
    cluster.database.ask_to_stop()
    cluster.database.finish(time.monotonic() + 60)
    _start_postgres(cluster, fault)


def _kill_postgres(cluster: Cluster, fault: Fault) -> None:
    kill(cluster.database)
    _start_postgres(cluster, fault)


def _start_postgres(cluster: Cluster, fault: Fault) -> None:
    time.sleep(fault.outage)
    cluster.database.start()
    eventually(cluster.postgres.answers, seconds=180)


def _kill_s3(*, whole: bool, seconds: float = 0) -> Callable[[Cluster, Fault], None]:
    def strike(cluster: Cluster, fault: Fault) -> None:
        cluster.s3.stop(whole=whole)
        time.sleep(seconds or fault.outage)
        cluster.s3.start()

    return strike


def _empty_redis(cluster: Cluster, fault: Fault) -> None:
    with redis.Redis.from_url(cluster.redis.url) as client:
        client.flushall()


def _kill_redis(cluster: Cluster, fault: Fault) -> None:
    kill(cluster.broker)
    time.sleep(fault.outage)
    cluster.broker.start()
    eventually(cluster.redis.answers)


def _running(cluster: Cluster, role: str, fault: Fault) -> str:
    """Killing what is still starting would show nothing."""
    names = [name for name in cluster.roles if name.startswith(role)]
    eventually(lambda: cluster.is_up(names[fault.pick % len(names)]))
    return names[fault.pick % len(names)]


# Longer than a job's five attempts last.
LONG_OUTAGE = "S3 down for a minute"
# What each does, and its number in a full run.
KINDS = {
    "worker killed": (_kill_role("worker"), 30),
    "worker's process killed": (_kill_process, 25),
    "harvester killed": (_kill_role("harvester"), 25),
    "web server killed": (_kill_role("web"), 25),
    "scheduler killed": (_kill_role("scheduler"), 4),
    "PostgreSQL restarted": (_restart_postgres, 12),
    "PostgreSQL killed": (_kill_postgres, 12),
    "S3 gateway killed": (_kill_s3(whole=False), 16),
    "S3 killed whole": (_kill_s3(whole=True), 10),
    LONG_OUTAGE: (_kill_s3(whole=False, seconds=60), 1),
    "Redis emptied": (_empty_redis, 30),
    "Redis killed": (_kill_redis, 10),
}
FULL = {kind: count for kind, (_, count) in KINDS.items()}
SHORT = {kind: 1 for kind in KINDS if kind != LONG_OUTAGE}


def plan(counts: Mapping[str, int], seed: int, pause: float) -> list[Fault]:
    """`pause` is the mean."""
    chance = random.Random(seed)
    kinds = [kind for kind, count in counts.items() for _ in range(count)]
    chance.shuffle(kinds)
    return [
        Fault(
            kind, chance.expovariate(1 / pause), chance.random(), chance.randrange(60), chance.random() < 0.5
        )
        for kind in kinds
    ]


def strike(cluster: Cluster, fault: Fault) -> None:
    KINDS[fault.kind][0](cluster, fault)
