"""Answering the usual request, a plain redirect, with one prepared query and without Django.

Anything else goes on to the views, which decide by the same functions. Nothing is cached, so a change
takes effect as it is committed.
"""

import json
import threading
from collections.abc import Callable, Iterable
from typing import Any

import psycopg2
from django.db import Error, connections

from purl import urns
from purl.answering import resolution
from purl.location import reader_of
from purl.models import Copy
from purl.rights import Rights

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]

# The answer depends on where the reader is.
_UNCACHED = ("Cache-Control", "private, no-store")
_EMPTY = ("Content-Length", "0")
_PREPARE = """
    PREPARE resolve (text) AS
    SELECT access, embargo_until, after_embargo, places::text, is_general OR same_as_id IS NOT NULL
    FROM purl_name WHERE key = $1 AND published_at IS NOT NULL
"""
_thread = threading.local()


def in_front_of(application: Application) -> Application:
    def answer(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if (
            path[:5].lower() == "/urn:"
            and path.isascii()
            and not environ["QUERY_STRING"]
            and environ["REQUEST_METHOD"] in ("GET", "HEAD")
            and (location := _location(path[1:], environ))
        ):
            start_response("302 Found", [("Location", location), _UNCACHED, _EMPTY])
            return ()
        return application(environ, start_response)

    return answer


def _location(name: str, environ: dict[str, Any]) -> str | None:
    try:
        cursor = _cursor()
        cursor.execute("EXECUTE resolve (%s)", (urns.lenient(name),))
        rows = cursor.fetchall()
    except (psycopg2.Error, Error, ValueError):
        # The view connects afresh, and reports the fault if it lasts.
        _thread.cursor = None
        connections["default"].close()
        return None
    if len(rows) != 1 or rows[0][4]:
        return None
    access, embargo_until, after_embargo, places, _indirect = rows[0]
    copies = (Copy(**place) for place in json.loads(places))
    copy = resolution.choose(copies, Rights(access, embargo_until, after_embargo), reader_of(environ))
    return copy and copy.url


def _cursor() -> Any:
    """One on the connection that Django has for this thread, which it may close between requests."""
    cursor = getattr(_thread, "cursor", None)
    if cursor is None or cursor.connection.closed:
        database = connections["default"]
        database.ensure_connection()
        cursor = database.connection.cursor()
        cursor.execute(_PREPARE)
        _thread.cursor = cursor
    return cursor
