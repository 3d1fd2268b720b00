"""Finding free ports, and saying so when one is not."""

import errno
import json
import random
import socket
from collections.abc import Container

from tombo.errors import CannotRun
from tombo.home import Home, write_private

LOOPBACK = "127.0.0.1"
# Below the ports given to outgoing connections, which could take ours while a server restarts.
_RANGE = range(20000, 32000)


def require_free(host: str, port: int) -> None:
    try:
        _try(host, port)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotRun(
                f"Port {port} is already in use. Stop what holds it, or choose another with --port."
            ) from None
        raise CannotRun(f"Tombo cannot listen on {host}, port {port}: {error.strerror}.") from None


def is_free(port: int) -> bool:
    try:
        _try(LOOPBACK, port)
    except OSError:
        return False
    return True


def find(*, count: int = 1, avoid: Container[int] = ()) -> int:
    """The first of `count` free ports in a row."""
    for first in random.SystemRandom().sample(_RANGE, 500):
        if all(port not in avoid and is_free(port) for port in range(first, first + count)):
            return first
    raise CannotRun(f"No port from {_RANGE.start} to {_RANGE.stop} is free on {LOOPBACK}.")


def remembered(home: Home, name: str, *, avoid: Container[int] = ()) -> int:
    """The port that this service had last time, or a new one if that is taken."""
    path = home.folder("run") / "ports.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    if name not in known or known[name] in avoid or not is_free(known[name]):
        while (port := find(avoid=avoid)) in known.values():
            pass
        known[name] = port
        write_private(path, json.dumps(known))
    return known[name]


def _try(host: str, port: int) -> None:
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((host, port))
