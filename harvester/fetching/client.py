"""Fetching one URL: through the guard, on a kept connection, into a spool. Redirects are not followed."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from django.conf import settings

from deposit.registry.rules import Rules
from formats import urls
from formats.http import Head
from formats.warc import Capture
from harvester.causes import Cause, Missed
from harvester.fetching.connection import Connection
from harvester.fetching.download import Download
from purl import guard

# The name that robots.txt knows us by.
PRODUCT = "Tombo"
SPOOL_IN_MEMORY = 1 << 20
IDLE_SECONDS = 10
_LINE_BREAK = re.compile(r"[\r\n\0]")


@dataclass
class Exchange:
    url: str
    at: datetime
    address: str
    request: bytes
    raw_head: bytes
    head: Head
    body: IO[bytes]

    def capture(self) -> Capture:
        """The response, to be read as it will be from storage."""
        self.body.seek(0)
        return Capture(self.head.status, self.head.reason, self.head.headers, stream=self.body)


class Client:
    def __init__(self, spool_folder: Path) -> None:
        self._spool_folder = spool_folder
        self._idle: dict[str, list[tuple[Connection, float]]] = {}

    async def get(self, url: str, headers: Mapping[str, str], rules: Rules) -> Exchange:
        """Raises Missed for whatever the network or the server does; an OSError is our own disk's."""
        origin = urls.origin(url)
        if idle := self._idle.get(origin):
            connection, _ = idle.pop()
            try:
                return await self._exchange(connection, url, headers, rules)
            except _Unanswered as error:
                # A server may close a kept connection at any time, or leave bytes on it.
                if error.missed.cause == Cause.TIMEOUT:
                    raise error.missed from None
        try:
            return await self._exchange(await _connect(url, rules), url, headers, rules)
        except _Unanswered as error:
            raise error.missed from None

    def close_idle(self, older_than: float = IDLE_SECONDS) -> None:
        limit = time.monotonic() - older_than
        for origin, idle in list(self._idle.items()):
            while idle and idle[0][1] <= limit:
                idle.pop(0)[0].close()
            if not idle:
                del self._idle[origin]

    async def _exchange(
        self, connection: Connection, url: str, headers: Mapping[str, str], rules: Rules
    ) -> Exchange:
        at, request = datetime.now(UTC).replace(microsecond=0), _request(url, headers)
        body = SpooledTemporaryFile(SPOOL_IN_MEMORY, dir=str(self._spool_folder))  # noqa: SIM115
        try:
            with closing(Download(connection, body, rules)) as download:
                try:
                    raw_head, head = await connection.ask(request)
                except Missed as missed:
                    raise _Unanswered(missed) from None
                download.expect(head)
                await connection.read_body(head, download.write)
        except BaseException:
            connection.close()
            body.close()
            raise
        if connection.reusable:
            self._idle.setdefault(urls.origin(url), []).append((connection, time.monotonic()))
        else:
            connection.close()
        return Exchange(url, at, connection.address, request, raw_head, head, body)


class _Unanswered(Exception):
    def __init__(self, missed: Missed) -> None:
        self.missed = missed


def user_agent() -> str:
    return f"Mozilla/5.0 (compatible; {software()}; +{settings.TOMBO_CONTACT_URL})"


@cache
def software() -> str:
    return f"{PRODUCT}/{version('tombo')}"


async def _connect(url: str, rules: Rules) -> Connection:
    host, secure = urls.host(url), url.startswith("https:")
    port = int(urls.origin(url).rpartition(host)[2][1:] or (443 if secure else 80))
    try:
        addresses = await asyncio.to_thread(guard.addresses, host)
    except guard.UnknownHost as error:
        raise Missed(Cause.UNKNOWN_HOST, str(error), transient=error.temporary) from error
    except guard.ForbiddenAddress as error:
        raise Missed(Cause.PRIVATE, str(error)) from error
    connection = await Connection.open(addresses, port, rules.timeout)
    if secure:
        try:
            await connection.secure(host, rules.timeout)
        except BaseException:
            connection.close()
            raise
    return connection


def _request(url: str, headers: Mapping[str, str]) -> bytes:
    _, _, authority, path = url.split("/", 3)
    fields = {
        "Host": authority,
        "User-Agent": user_agent(),
        "Accept": "*/*",
        "Accept-Encoding": "gzip",
        **headers,
    }
    lines = [f"GET /{path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items() if value)]
    return "".join(f"{_LINE_BREAK.sub(' ', line)}\r\n" for line in [*lines, ""]).encode()
