"""What is published during a run, and the ledger of what Tombo said that it has."""

import hashlib
import io
import itertools
import random
import threading
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

# Gives the markup of one more document.
Prose = Callable[[random.Random], str]
# Over the size of one part in S3, so that it takes a multipart upload.
LARGE = 17 << 20
_SYLLABLES = [consonant + vowel for consonant in "bdfglmnprtv" for vowel in "aiou"]
_WORDS = ["".join(parts) for parts in itertools.product(_SYLLABLES, repeat=2)]


@dataclass
class Edition:
    """What was offered, and how far Tombo acknowledged it."""

    # No other edition has it.
    word: str
    # SHA-256, by URL or by path in the package.
    files: dict[str, str]
    # Those of the files that have the word.
    new: set[str]
    size: int
    # The SHA-256 of the ZIP, if it was delivered.
    package: str = ""
    item: str = ""
    # Every one that an answer gave for it.
    urns: set[str] = field(default_factory=set)
    deposited: bool = False


def made_up(chance: random.Random) -> str:
    return " ".join(chance.choices(_WORDS, k=150))


class _Pages(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: "Journal"

    def do_GET(self) -> None:
        time.sleep(self.server.pause)
        body = self.server.bodies.get(self.path, b"")
        self.send_response_only(200 if body else 404)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Journal(ThreadingHTTPServer):
    """A site that changes a third of its pages for each edition. The rest become revisits."""

    def __init__(self, number: int, pages: int, chance: random.Random, prose: Prose, pause: float) -> None:
        # Each has an address of its own, since harvests of one host take turns.
        super().__init__((host := f"127.0.0.{number + 2}", 0), _Pages)
        self.url = f"http://{host}:{self.server_address[1]}"
        self._chance, self._prose, self.pause = chance, prose, pause
        self._paths = [f"/{page}.html" for page in range(pages - 1)]
        self.bodies: dict[str, bytes] = {}
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def publish(self) -> Edition:
        word = _word(self._chance)
        changed = self._chance.sample(self._paths, len(self._paths) // 3) if self.bodies else self._paths
        links = "".join(f'<a href="{path}">Article</a> ' for path in self._paths)
        self.bodies |= {path: _page(word, self._prose(self._chance)) for path in changed}
        self.bodies["/"] = _page(word, links)
        files = {self.url + path: sha256(body) for path, body in self.bodies.items()}
        new = {self.url + path for path in ("/", *changed)}
        return Edition(word, files, new, sum(map(len, self.bodies.values())))

    def server_bind(self) -> None:
        """Without looking up the address's name."""
        TCPServer.server_bind(self)

    def handle_error(self, *request: Any) -> None:
        """A harvester that is killed is no fault of the site's."""


def package(pages: int, chance: random.Random, prose: Prose, *, large: bool) -> tuple[Edition, bytes]:
    word = _word(chance)
    bodies = {f"part-{page}.html": _page(word, prose(chance)) for page in range(pages)}
    new = set(bodies)
    if large:
        bodies["film.dat"] = chance.randbytes(LARGE)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, body in bodies.items():
            archive.writestr(name, body, zipfile.ZIP_DEFLATED if name in new else zipfile.ZIP_STORED)
    files = {name: sha256(body) for name, body in bodies.items()}
    return Edition(word, files, new, sum(map(len, bodies.values())), sha256(file.getvalue())), file.getvalue()


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=7))


def _page(word: str, markup: str) -> bytes:
    return f'<!doctype html><meta charset="utf-8"><title>Bulletin</title><p>{word}</p>{markup}'.encode()
