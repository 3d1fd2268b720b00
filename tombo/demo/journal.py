"""The demo journal's web server."""

import mimetypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tombo.demo import editions


class Journal(ThreadingHTTPServer):
    def __init__(self, port: int, edition: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.publish(edition)

    def publish(self, edition: int) -> None:
        """Replace the site with this edition."""
        self.files = editions.files(edition)


class _Handler(BaseHTTPRequestHandler):
    server: Journal

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        text = self.server.files.get(path)
        if text is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{mimetypes.guess_type(path)[0] or 'text/html'}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve(port: int = 0, *, edition: int = 1) -> Iterator[Journal]:
    """Serve the journal on loopback for the length of the block. Port 0 takes any that is free."""
    with Journal(port, edition) as journal:
        threading.Thread(target=journal.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield journal
        finally:
            journal.shutdown()
