"""The production layout on loopback: roles with a home each, on one PostgreSQL, Redis and S3."""

import json
import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg2

from tests import material, s3
from tests.instances import eventually
from tests.services import LOOPBACK_ONLY, is_setting
from tombo.home import Home
from tombo.launcher import ports
from tombo.launcher.children import Child
from tombo.launcher.postgres import Postgres
from tombo.launcher.redis import Redis

PERMANENT, TEMPORARY = "permanent", "temporary"
TOMBO = [sys.executable, "-m", "tombo"]


class CountingS3(s3.Server):
    """It publishes its count of requests on `metrics_port`."""

    def _child(self, role: str, options: dict[str, Any]) -> Child:
        if role == "s3":
            self.metrics_port = ports.find(avoid=range(self.port - 8, self.port + 2))
            options = options | {"metricsPort": self.metrics_port}
        return super()._child(role, options)

    @property
    def children(self) -> list[Child]:
        return [self._front, self._back]


class Cluster:
    """Use it from one thread: the kernel ends a child with the thread that started it."""

    def __init__(self, folder: Path, workers: int) -> None:
        self.folder, self._servers = folder, Home(folder / "servers")
        self.postgres = Postgres(self._servers, ports.remembered(self._servers, "postgres"))
        self.redis = Redis(self._servers, ports.remembered(self._servers, "redis"))
        self.s3 = CountingS3(self._servers.folder("s3"))
        self.port = ports.find(count=2)
        self.url, self.replay_url = f"http://localhost:{self.port}", f"http://localhost:{self.port + 1}"
        self.database, self.broker = self.postgres.child(), self.redis.child()
        self._settings = self._shared_settings()
        pairs = [f"{role}-{number + 1}" for role in ("worker", "harvester") for number in range(workers)]
        self.roles = {name: self._role(name) for name in (*pairs, "web", "replay", "scheduler")}
        # Roles that ended though nobody killed them.
        self.crashes: list[str] = []

    def start(self) -> None:
        self.database.start()
        self.broker.start()
        eventually(lambda: self.postgres.answers() and self.redis.answers())
        (setup := self._role("setup")).start()
        self.s3.start()
        assert setup.process
        assert setup.process.wait() == 0, setup.output()
        for child in self.roles.values():
            child.start()

    def stop(self) -> None:
        for child in (*self.roles.values(), self.broker, *self.s3.children):
            kill(child)
        self.database.ask_to_stop()
        eventually(lambda: not self.database.running)

    def is_up(self, name: str) -> bool:
        """Whether it listens, or takes tasks."""
        self.revive()
        processes = family(self.roles[name])
        if name in ("web", "replay"):
            return len(processes) > 1 and not ports.is_free(self.port + (name == "replay"))
        with suppress(psutil.NoSuchProcess, IndexError):
            return any(link.raddr[1:] == (self.redis.port,) for link in processes[0].net_connections("tcp4"))
        return False

    def revive(self) -> None:
        """As a container's restart policy does."""
        for name, child in self.roles.items():
            if not child.running:
                self.crashes.append(f"{name}: {child.output()[-1:]}")
                self.restart(name)

    def restart(self, name: str, *, wipe: bool = False) -> None:
        kill(self.roles[name])
        if wipe:
            shutil.rmtree(self.home_of(name), ignore_errors=True)
        self.roles[name].start()

    def home_of(self, name: str) -> Path:
        return self.folder / "homes" / name

    def rows(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        with closing(psycopg2.connect(self.postgres.url)) as link, link, link.cursor() as cursor:
            cursor.execute(query, values or None)
            return cursor.fetchall() if cursor.description is not None else []

    def found_library(self, titles: dict[str, list[str]]) -> dict[str, Any]:
        """Register each title with its seeds. Gives their ids, and the means to act as the administrator."""
        command = [sys.executable, "-m", "benchmarks.faults.founding", json.dumps(titles)]
        return json.loads(subprocess.check_output(command, env=self._environment("setup")))

    def _role(self, name: str) -> Child:
        command = [*TOMBO, "serve", name.split("-")[0], "--processes", "1"]
        command += ["--port", str(self.port + (name == "replay"))]
        return Child(name, command, self._servers, self._environment(name))

    def _environment(self, name: str) -> dict[str, str]:
        return self._settings | {"TOMBO_HOME": str(self.home_of(name))}

    def _shared_settings(self) -> dict[str, str]:
        return {
            **{name: value for name, value in os.environ.items() if not is_setting(name)},
            **LOOPBACK_ONLY,
            "PYTHONPATH": str(material.CHECKOUT),
            "DATABASE_URL": self.postgres.url,
            "REDIS_URL": self.redis.url,
            "TOMBO_PERMANENT": self.s3.url(PERMANENT),
            "TOMBO_TEMPORARY": self.s3.url(TEMPORARY),
            "TOMBO_SECRET_KEY": secrets.token_hex(30),
            "TOMBO_URL": self.url,
            "TOMBO_REPLAY_URL": self.replay_url,
            "TOMBO_THUMBNAILS": "0",
            "TOMBO_SEARCH_RATE": "100000",
        }


@contextmanager
def running(folder: Path, workers: int) -> Iterator[Cluster]:
    cluster = Cluster(folder, workers)
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


def family(child: Child) -> list[psutil.Process]:
    """The process first, then all that it started."""
    if not (child.process and child.running):
        return []
    head = psutil.Process(child.process.pid)
    return [head, *head.children(recursive=True)]


def kill(child: Child) -> None:
    """`kill -9` of all its processes, as when a machine goes."""
    for process in (processes := family(child)):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    child.finish()
    eventually(lambda: not any(map(_holds_on, processes)))


def _holds_on(process: psutil.Process) -> bool:
    try:
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False
