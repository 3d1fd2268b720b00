"""One visit: ask robots.txt, wait for the host's turn, fetch, record."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, TypeVar

from deposit.captures import open_capture
from deposit.models import Element, Item
from formats import urls
from harvester.causes import LEFT_OUT, Cause, Missed
from harvester.crawling import recording, robots
from harvester.crawling.database import Database
from harvester.crawling.frontier import Errand, Outcome
from harvester.crawling.hosts import Hosts
from harvester.crawling.journal import Entry, Journal
from harvester.fetching.client import Client, Exchange
from harvester.models import RobotsFile, Target
from harvester.policy import pace

T = TypeVar("T")


@dataclass
class Shared:
    """What all the crawls of a process have in common."""

    database: Database
    hosts: Hosts
    processors: Executor
    # Bounds the sockets and the memory of downloads.
    downloads: asyncio.Semaphore


class Visitor:
    def __init__(
        self, item: Item, journal: Journal, robots_files: Iterable[RobotsFile], shared: Shared
    ) -> None:
        self._item, self._journal, self._shared = item, journal, shared
        self.client = Client(journal.segments.folder)
        self.robots = robots.Robots(robots_files, self._fetch_robots, self._save_robots)
        self._processing: set[asyncio.Future[Any]] = set()

    async def visit(self, errand: Errand) -> list[str]:
        """Gives the URLs that it added to the frontier."""
        try:
            if errand.status is not None:
                return await self._shared.database(self._reread, errand)
            await self.robots.check(errand.lead.url)
            exchange = await self._fetch(errand.lead.url, {"Referer": _referer(errand)})
            if pace.is_busy(exchange.head.status) and self._may_retry(errand, Cause.BUSY):
                exchange.body.close()
                raise _busy(exchange, Cause.BUSY)
            return await self._process(self._record, errand, exchange)
        except Missed as missed:
            return await self._process(self._journal.add, Entry(self._outcome(errand, missed)))

    async def close(self) -> None:
        """Wait for the work that threads are still doing for cancelled visits."""
        await asyncio.gather(*self._processing, return_exceptions=True)
        self.client.close_idle(0)

    def pace(self, url: str) -> pace.Pace:
        scope = self._journal.scope
        agreed, crawl_delay = scope.is_publishers(urls.host(url)), self.robots.crawl_delay(urls.origin(url))
        return pace.pace_for(scope.rules, agreed=agreed, crawl_delay=crawl_delay)

    async def _fetch(self, url: str, headers: Mapping[str, str]) -> Exchange:
        gate = self._shared.hosts.gate(urls.host(url))
        async with gate.turn(self.pace(url)), self._shared.downloads:
            exchange = await self.client.get(url, headers, self._journal.scope.rules)
            if exchange.head.status in (429, 503):
                gate.close_for(_busy(exchange, Cause.BUSY).wait)
        return exchange

    async def _process(self, function: Callable[..., T], *args: Any) -> T:
        future = asyncio.get_running_loop().run_in_executor(self._shared.processors, function, *args)
        self._processing.add(future)
        future.add_done_callback(self._processing.discard)
        return await asyncio.shield(future)

    def _record(self, errand: Errand, exchange: Exchange) -> list[str]:
        with exchange.body:
            entry = recording.record(exchange, self._journal.scope.rules)
            entry.outcome = Outcome(errand, Target.State.DONE, exchange.head.status)
            return self._journal.add(entry)

    def _reread(self, errand: Errand) -> list[str]:
        url, entry = errand.lead.url, Entry(Outcome(errand, Target.State.DONE, errand.status))
        element = self._item.elements.filter(key=Element.key_of(url), url=url).latest("pk")
        with open_capture(element) as capture:
            start = capture.read(recording.MAX_PARSED) if recording.links.finder(element.mime) else b""
            recording.find_links(entry, capture, url, recording.Content(element.mime, len(start), "", start))
        return self._journal.add(entry)

    def _outcome(self, errand: Errand, missed: Missed) -> Outcome:
        if missed.transient and self._may_retry(errand, missed.cause):
            wait = max(pace.back_off(errand.attempts + 1), missed.wait)
            return Outcome(errand, Target.State.RETRY, None, missed.cause, missed.detail, wait)
        state = Target.State.LEFT_OUT if missed.cause in LEFT_OUT else Target.State.FAILED
        return Outcome(errand, state, None, missed.cause, missed.detail)

    def _may_retry(self, errand: Errand, cause: Cause) -> bool:
        retries = self._journal.scope.rules.retries
        # Most likely a mistyped seed, and whoever pressed Harvest is waiting to hear of it.
        if cause == Cause.NO_CONNECTION and not self._journal.files:
            retries = min(retries, 1)
        return errand.attempts < retries

    async def _fetch_robots(self, url: str) -> robots.Answer:
        exchange = await self._fetch(url, {})
        if pace.is_busy(exchange.head.status):
            exchange.body.close()
            raise _busy(exchange, Cause.NO_ROBOTS)
        return await self._process(self._record_robots, exchange)

    def _record_robots(self, exchange: Exchange) -> robots.Answer:
        with exchange.body:
            entry = recording.record(exchange, self._journal.scope.rules)
            # The WARC keeps the evidence either way, but a missing robots.txt is no part of the edition.
            if exchange.head.status != 200 or not exchange.url.endswith("/robots.txt"):
                entry.element = None
            self._journal.add(entry)
            location = recording.location(exchange.capture(), exchange.url)
            return robots.Answer(exchange.head.status, location, exchange.capture().read(robots.MAX_BYTES))

    async def _save_robots(self, file: RobotsFile) -> None:
        # The request for robots.txt came before we knew of its delay.
        self._shared.hosts.gate(urls.host(f"{file.origin}/")).close_for(
            self.pace(f"{file.origin}/").crawl_delay
        )
        await self._process(self._journal.add, Entry(robots_file=file))


def _referer(errand: Errand) -> str:
    """What a browser would send: some sites give their images only to their own pages."""
    via, url = errand.lead.via, errand.lead.url
    return via if not via or urls.origin(via) == urls.origin(url) else f"{urls.origin(via)}/"


def _busy(exchange: Exchange, cause: Cause) -> Missed:
    wait = pace.retry_after(exchange.head.header("Retry-After"), exchange.at)
    return Missed(cause, f"HTTP {exchange.head.status}", transient=True, wait=wait)
