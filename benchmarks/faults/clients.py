"""Operators and publishers. They work by HTTP, and repeat a request that got no answer."""

import itertools
import json
import random
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any

from benchmarks.faults.cluster import Cluster
from benchmarks.faults.editions import Edition, Journal, Prose, made_up, package

PIECES = 3
_ITEM = re.compile(r"/desk/items/([0-9a-f-]{36})/")


@dataclass(frozen=True)
class Load:
    journals: int
    publishers: int
    pages: int
    # By each of them. None goes on until `finish`.
    editions: int | None = None
    # One package in so many has a large file; 0 for none.
    large: int = 0
    # Seconds that a site takes for a page.
    pause: float = 0
    prose: Prose = made_up
    # Wait for the verdict. An item that is deposited before its checks begin is spared them.
    reviewed: bool = False


class Unanswered(Exception):
    """The request may or may not have been carried out."""


class Clients:
    def __init__(self, cluster: Cluster, load: Load, seed: int) -> None:
        self._port, self._rows, self._load, self._seed = cluster.port, cluster.rows, load, seed
        self.ledger: list[Edition] = []
        # Refusals of good work, and the like.
        self.complaints: list[str] = []
        self.unanswered = Counter[str]()
        self._last, self._abandoned = threading.Event(), threading.Event()
        self._journals = {
            f"Journal {n}": Journal(n, load.pages, random.Random(f"{seed} {n}"), load.prose, load.pause)
            for n in range(load.journals)
        }
        titles = {title: [f"{journal.url}/"] for title, journal in self._journals.items()}
        library = cluster.found_library(titles | {f"Report {n}": [] for n in range(load.publishers)})
        self._headers = library["headers"] | {"Host": f"localhost:{cluster.port}"}
        self._threads = [
            threading.Thread(target=self._work, args=pair, daemon=True)
            for pair in library["publications"].items()
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def finish(self) -> None:
        """Begin no further edition."""
        self._last.set()

    def close(self) -> None:
        self._abandoned.set()
        for journal in self._journals.values():
            journal.shutdown()
            journal.server_close()

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def _work(self, title: str, publication: str) -> None:
        chance = random.Random(f"{self._seed} {title}")
        try:
            for number in itertools.islice(itertools.count(), self._load.editions):
                if title in self._journals:
                    edition = self._harvest(publication, self._journals[title])
                else:
                    edition = self._deliver(publication, chance, number + int(title.split()[1]))
                if self._load.reviewed:
                    self._await_verdict(edition)
                self._deposit(edition)
                # A journal's second edition is the first with revisits.
                if self._last.is_set() and (number or title not in self._journals):
                    return
        except Exception as error:
            self.complaints.append(f"{title}: {error!r}")

    def _harvest(self, publication: str, journal: Journal) -> Edition:
        self.ledger.append(edition := journal.publish())
        page, tries = f"/desk/publications/{publication}/", itertools.count()

        def start() -> str | None:
            # After a lost answer, an operator looks before pressing again.
            listed = _ITEM.findall(self._ask("GET", page).decode()) if next(tries) else []
            unknown = set(listed) - {each.item for each in self.ledger}
            started = unknown or _ITEM.findall(self._ask("POST", f"{page}harvest/").decode())
            return next(iter(started), None)

        edition.item = self._until(start)
        self._until(lambda: self._state(edition) != "collecting")
        return edition

    def _deliver(self, publication: str, chance: random.Random, number: int) -> Edition:
        large = bool(self._load.large) and number % self._load.large == 0
        edition, body = package(self._load.pages, chance, self._load.prose, large=large)
        self.ledger.append(edition)
        key = {"Idempotency-Key": edition.word}
        file = f"name=edition.zip&size={len(body)}&checksum={edition.package}"
        if number % 2:
            path = f"/api/deliveries/upload?{file}&publication={publication}"
            edition.item = self._until(lambda: self._json("POST", path, body, key))["id"]
        else:
            opening = json.dumps({"publication": publication}).encode()
            delivery = self._until(lambda: self._json("POST", "/api/deliveries", opening, key))["id"]
            self._until(lambda: self._send_pieces(f"/api/deliveries/{delivery}/file?{file}", body))
            edition.item = self._until(lambda: self._json("POST", f"/api/deliveries/{delivery}/complete"))[
                "id"
            ]
        self._until(lambda: self._json("GET", f"/api/deliveries/{edition.item}")["state"] != "processing")
        return edition

    def _send_pieces(self, path: str, body: bytes) -> bool:
        step = len(body) // PIECES + 1
        for offset in range(self._json("GET", path)["size"], len(body), step):
            self._json("PATCH", f"{path}&offset={offset}", body[offset : offset + step])
        return True

    def _await_verdict(self, edition: Edition) -> None:
        """The API does not give it, and the desk's page would weigh on what is measured."""
        self._until(
            lambda: self._rows("SELECT FROM deposit_item WHERE id = %s AND verdict <> ''", edition.item)
        )

    def _deposit(self, edition: Edition) -> None:
        def deposited() -> bool:
            # An item that is being deposited is left alone: asking again would revive a job that gave up.
            if (state := self._state(edition)) == "candidate":
                self._ask("POST", f"/desk/items/{edition.item}/deposit/")
            assert state in ("candidate", "depositing", "deposited"), f"{edition.item} is {state}"
            return state == "deposited"

        edition.deposited = self._until(deposited)

    def _state(self, edition: Edition) -> str:
        item = self._json("GET", f"/api/items/{edition.item}?limit=1")
        edition.urns |= {item["urn"]} - {None}
        return item["state"]

    def _until(self, attempt: Callable[[], Any]) -> Any:
        for pause in _pauses():
            try:
                if result := attempt():
                    return result
            except Unanswered as error:
                self.unanswered[str(error)] += 1
            if self._abandoned.wait(min(pause, 0.5) if self._last.is_set() else pause):
                raise TimeoutError("The run ended first")

    def _json(self, method: str, path: str, body: bytes = b"", headers: dict[str, str] | None = None) -> Any:
        return json.loads(self._ask(method, path, body, headers))

    def _ask(self, method: str, path: str, body: bytes = b"", headers: dict[str, str] | None = None) -> bytes:
        """Gives the body, or where it redirects to."""
        try:
            with closing(HTTPConnection("127.0.0.1", self._port, timeout=90)) as link:
                link.request(method, path, body, self._headers | (headers or {}))
                response = link.getresponse()
                content = response.read()
        except (OSError, HTTPException):
            raise Unanswered("no answer") from None
        if response.status >= 500 or response.status == 409:
            raise Unanswered(str(response.status))
        assert response.status < 400, f"{method} {path}: {response.status} {content[:300]!r}"
        return response.headers.get("Location", "").encode() or content


def _pauses() -> Iterator[float]:
    return itertools.chain([0.5, 1, 1, 1.5, 2], itertools.repeat(3))
