"""Ask two databases for each page in turn, so that the machine's load weighs on both alike."""

import hashlib
import statistics
import time
from collections.abc import Iterator
from uuid import UUID

from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, connections
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks import rig
from benchmarks.desk import filling
from tests import services

ROUNDS = 7
TARGET = 3
_PUBLISHERS_PAGE = "/deliveries/"
_QUEUE = [
    *(f"show={tab}" for tab in ("waiting", "running", "failed", "deposited", "discarded")),
    *("verdict=sound", "source=delivery", "assignee=me", "collection={collection}"),
    *(f"sort={order}" for order in ("title", "verdict", "largest")),
    *("q=revista", "q=almanaque", "show=deposited&q=revista", "show=deposited&q=almanaque"),
    *("show=deposited&collection={collection}", "show=deposited&sort=title"),
]
_REGISTRY = ["q=revista", "q=almanaque", "collection={collection}", "sort=newest"]
_REGISTRY += [f"show={tab}" for tab in ("", "uncatalogued", "overdue", "approved")]
PAGES = [
    "/desk/",
    *(f"/desk/items/?{query}" for query in _QUEUE),
    *(f"/desk/publications/?{query}" for query in _REGISTRY),
    "/desk/publications/{publication}/",
    _PUBLISHERS_PAGE,
    *("/desk/audit/", "/desk/audit/?kind=accepted", "/desk/audit/?person=user3", "/desk/people/"),
    *("/", "/browse/", "/browse/collections/", "/browse/collections/{collection}/", "/browse/years/"),
    *("/publications/{publication}/", "/resolver/names/", "/resolver/names/?q=revista"),
    "/resolver/names/?q=almanaque",
    *("/desk/items/{item}/?show=waiting", "/desk/items/{item}/elements/"),
    *("/desk/items/{item}/elements/?folder=site1.example/all/", "/desk/items/{item}/elements/?q=page"),
]


class Library:
    def __init__(self, database: str, publications: int, elements: int) -> None:
        self._connection = connection.copy()
        self._connection.settings_dict["NAME"] = database
        self.use()
        item = filling.fill(publications, elements)
        self.run("VACUUM ANALYZE")
        collection = UUID(hashlib.md5(b"c0").hexdigest())
        self._ids = {"item": item.pk, "publication": item.publication_id, "collection": collection}
        self._staff, self._publisher = Client(SERVER_NAME="localhost"), Client(SERVER_NAME="localhost")
        self._staff.force_login(User.objects.get(username="ana"))
        self._publisher.force_login(User.objects.get(username="user12"))

    def use(self) -> None:
        connections["default"] = self._connection

    def run(self, sql: str) -> None:
        with self._connection.cursor() as cursor:
            cursor.execute(sql)

    def milliseconds(self, page: str) -> float:
        self.use()
        client = self._publisher if page == _PUBLISHERS_PAGE else self._staff
        start = time.perf_counter()
        response = client.get(page.format(**self._ids))
        if response.status_code != 200:
            raise SystemExit(f"{page} answered {response.status_code}")
        return (time.perf_counter() - start) * 1000

    def queries(self, page: str) -> int:
        self.milliseconds(page)
        with CaptureQueriesContext(self._connection) as made:
            self.milliseconds(page)
        return len(made)


def main() -> int:
    print(rig.machine(), "\n\n| Page | Queries | Small, ms | Large, ms | Ratio |\n" + "| --- " * 5 + "|")
    _create_databases()
    libraries = [Library("small", 100, 100), Library("large", 10_000, 100_000)]
    misses = sum(not compare(page, libraries) for page in _pages(libraries))
    return int(misses > 0)


def compare(page: str, libraries: list[Library]) -> bool:
    few, many = (library.queries(page) for library in libraries)
    rounds = [[library.milliseconds(page) for library in libraries] for _ in range(ROUNDS)]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    met = few == many and large < TARGET * small
    queries, ratio = few if few == many else f"{few} → {many}", f"{large / small:.1f}"
    print(f"| `{page}` | {queries} | {small:.0f} | {large:.0f} | {ratio}{'' if met else ', missed'} |")
    return met


def _pages(libraries: list[Library]) -> Iterator[str]:
    yield from PAGES
    # A hundred publications cannot fill a page of each status at once.
    for status in ("nominated", "ceased", "rejected"):
        for library in libraries:
            library.run(f"UPDATE deposit_publication SET status = '{status}' WHERE number % 2 = 0")
            library.run("VACUUM ANALYZE deposit_publication")
        yield f"/desk/publications/?show={status}"


def _create_databases() -> None:
    with connection._nodb_cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {services.DATABASE}")
        call_command("migrate", verbosity=0)
        connection.close()
        for name in ("small", "large"):
            cursor.execute(f"CREATE DATABASE {name} TEMPLATE {services.DATABASE}")
