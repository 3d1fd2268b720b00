"""Serving one of the web applications."""

from importlib import import_module

from django.db import connections
from granian import Granian
from granian.constants import Interfaces

# Each thread keeps a database connection.
THREADS = 8


def serve(role: str, host: str, port: int, processes: int) -> None:
    # Loaded once here, so that the forked processes share it and a fault ends the start.
    import_module(f"tombo.wsgi.{role}")
    connections.close_all()
    Granian(
        f"tombo.wsgi.{role}:application",
        address=host,
        port=port,
        interface=Interfaces.RSGI if role == "resolver" else Interfaces.WSGI,
        workers=processes,
        blocking_threads=1 if role == "resolver" else THREADS,
        websockets=False,
        respawn_failed_workers=True,
        # A browser's idle connection must not hold up a stop.
        workers_kill_timeout=3,
    ).serve()
