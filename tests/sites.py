"""Web sites on loopback, for the harvester to visit."""

import mimetypes
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.items import Page


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A harvester that hangs up is no fault of the site's."""


class Served:
    def __init__(self, handler, host="127.0.0.1", tls=None):
        self._server = _Server((host, 0), handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http{'s' if tls else ''}://{host}:{self.port}"
        threading.Thread(target=partial(self._server.serve_forever, 0.02), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Folder(Served):
    def __init__(self, path):
        class Handler(SimpleHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def log_message(self, *arguments):
                pass

        super().__init__(partial(Handler, directory=str(path)))


class Site(Served):
    """`pages` maps a path (with its query) to a body, a `Page`, or a function of the request handler.

    A function returns a body or a `Page`, or writes to `request.wfile` itself and returns None.
    The key `*` answers every other path except /robots.txt.
    """

    def __init__(self, pages, **options):
        self.pages, self.requests = dict(pages), []
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                site._answer(self)

            do_POST = do_HEAD = do_GET

            def log_message(self, *arguments):
                pass

        super().__init__(Handler, **options)

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def _answer(self, request):
        seen = SimpleNamespace(path=request.path, headers=request.headers, began=time.monotonic(), ended=None)
        self.requests.append(seen)
        other = Page("Not here", 404)
        page = self.pages.get(
            request.path, other if request.path == "/robots.txt" else self.pages.get("*", other)
        )
        with suppress(ConnectionError):
            page = page(request) if callable(page) else page
            seen.ended = time.monotonic()
            if page is not None:
                return _send(request, page if isinstance(page, Page) else Page(page))
        request.close_connection = True


def redirect(location, status=302):
    return Page("", status, {"Location": location})


def _send(request, page):
    body = page.body.encode() if isinstance(page.body, str) else page.body
    guess = mimetypes.guess_type(request.path.partition("?")[0])[0] or "text/html"
    request.send_response(page.status)
    for name, value in {"Content-Type": guess, "Content-Length": len(body), **page.headers}.items():
        if value is not None:
            request.send_header(name, value)
    request.end_headers()
    request.wfile.write(b"" if request.command == "HEAD" else body)
