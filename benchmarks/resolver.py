"""`python -m benchmarks.resolver`: names asked for at random with wrk, beside Apache on the exported map."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psutil
import psycopg2

from benchmarks import rig
from tests import material, services
from tests.instances import eventually, get, status
from tests.purl import apache
from tombo.home import Home
from tombo.launcher import ports
from tombo.launcher.postgres import Postgres

SETTLING = 3
# Half are open and half on site. The readers are remote, so the rights decide each answer.
FILL = """
    INSERT INTO purl_name (
        urn, key, reserved_at, published_at, title, description, is_general, issued_at,
        access, after_embargo, managed, places
    )
    SELECT urn, urn, now(), now(), 'Revista de Exemplo ' || n, '{"publisher": "Casa de Exemplo"}',
        false, now(), (ARRAY['open', 'onsite'])[n %% 2 + 1], 'onsite', true, jsonb_build_array(
            jsonb_build_object('kind', 'ours', 'audience', 'rights', 'dead', false,
                'location', '/' || md5(urn)::uuid || '/20260101000000/' || url),
            jsonb_build_object('kind', 'original', 'audience', 'everyone', 'dead', false, 'location', url))
    FROM generate_series(1, %s) AS n,
        LATERAL (SELECT 'urn:nbn:xx-' || n, 'http://revista.example/' || n / 100 || '/') AS made (urn, url)
"""
REQUESTS = """
    local threads = 0
    function setup(thread) threads = threads + 1; thread:set("seed", threads) end
    function init() math.randomseed(seed + os.time()) end
    function request() return wrk.format("GET", "/urn:nbn:xx-" .. math.random(%d)) end
"""


@contextmanager
def resolver(
    postgres: Postgres, scratch: Path, size: int
) -> Iterator[tuple[int, psutil.Process, dict[str, str]]]:
    with closing(psycopg2.connect(postgres.url)) as server:
        server.autocommit = True
        server.cursor().execute(f"CREATE DATABASE names{size}")
    port, url = ports.find(count=1), postgres.url.removesuffix("postgres") + f"names{size}"
    env = {name: value for name, value in os.environ.items() if not services.is_setting(name)}
    env |= {"TOMBO_HOME": str(scratch / "home"), "DATABASE_URL": url, "TOMBO_ONSITE_NETWORKS": "192.0.2.0/24"}
    command = [sys.executable, "-m", "tombo", "resolver", "--port", str(port)]
    with psutil.Popen(command, env=env | {"TOMBO_OFFLINE": "1"}, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: status(f"http://localhost:{port}/healthz") == 200)
            fill(url, size)
            yield port, process, env
        finally:
            process.terminate()


def fill(url: str, size: int) -> None:
    with closing(psycopg2.connect(url)) as database:
        database.autocommit = True
        cursor = database.cursor()
        cursor.execute("SET gin_pending_list_limit = '512MB'; SET maintenance_work_mem = '1GB'")
        cursor.execute(FILL, [size])
        cursor.execute("VACUUM ANALYZE purl_name")
        cursor.execute("CHECKPOINT")


def load(port: int, size: int, scratch: Path, seconds: int) -> tuple[float, float]:
    """Requests a second, and the 99th percentile in milliseconds."""
    (scratch / "requests.lua").write_text(REQUESTS % size)
    options = ["-t1", "-c32", f"-d{seconds}s", "--latency", "-s", str(scratch / "requests.lua")]
    report = subprocess.check_output(
        [material.program("wrk"), *options, f"http://127.0.0.1:{port}"], text=True
    )
    rate, slowest = re.search(r"Requests/sec:\s+(\S+)", report), re.search(r"99%\s+([\d.]+)(\w+)", report)
    if "Non-2xx or 3xx" in report or not (rate and slowest):
        raise SystemExit(report)
    # The last counts of use are written after the load, and must not take the next server's time.
    time.sleep(SETTLING)
    return float(rate[1]), float(slowest[1]) * {"us": 0.001, "ms": 1, "s": 1000}[slowest[2]]


def megabytes(parent: psutil.Process) -> float:
    """The proportional set size of a family of processes: shared pages count once."""
    return sum(process.memory_full_info().pss for process in [parent, *parent.children(recursive=True)]) / 1e6


def main(size: int, rounds: int, seconds: int) -> None:
    print(rig.machine())
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        scratch.chmod(0o755)
        home = Home(scratch / "servers")
        postgres = Postgres(home, ports.remembered(home, "postgres"))
        stack.enter_context(contextmanager(services.running)(postgres))
        port, process, env = stack.enter_context(resolver(postgres, scratch, size))
        small_port, small, _ = stack.enter_context(resolver(postgres, scratch, size // 10))
        export = [
            sys.executable,
            "-m",
            "tombo",
            "names",
            "export",
            str(scratch / "map"),
            "--format",
            "apache",
        ]
        subprocess.run(export, env=env, check=True, stdout=subprocess.DEVNULL)
        peer_port, peer = stack.enter_context(apache.serving(scratch / "map", "MaxKeepAliveRequests 0"))
        for number in (1, 2, size - 1, size):
            ours, theirs = (get(f"http://localhost:{p}/urn:nbn:xx-{number}") for p in (port, peer_port))
            if ours.headers["Location"] != theirs.headers["Location"] or ours.status != 302:
                raise SystemExit(f"The two answer differently for name {number}")
        servers = {
            f"Tombo, {size} names": (port, size, process),
            f"Apache, {size} names": (peer_port, size, psutil.Process(peer.pid)),
            f"Tombo, {size // 10} names": (small_port, size // 10, small),
        }
        runs = [
            {name: load(*server[:2], scratch, seconds) for name, server in servers.items()}
            for _ in range(rounds)
        ]
        for name, (*_, family) in servers.items():
            rate, p99 = (statistics.median(run[name][figure] for run in runs) for figure in (0, 1))
            print(f"{name:24}{rate:8.0f} requests/s, p99 {p99:5.1f} ms, {megabytes(family):4.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--names", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=4)
    options = parser.parse_args()
    main(options.names, options.rounds, options.seconds)
