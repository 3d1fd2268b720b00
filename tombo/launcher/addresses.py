"""The addresses of an instance, worked out from where it listens."""

import os
import socket
from urllib.parse import urlsplit

from tombo.settings import environment

_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def local(host: str, port: int) -> str:
    """How this machine reaches a server that listens here."""
    return _origin(_EVERYWHERE.get(host, host), port)


def settle(host: str, port: int) -> None:
    """Fill in the settings that the user has left to `tombo up`."""
    settle_site(host, port)
    name = urlsplit(os.environ["TOMBO_URL"]).hostname or host
    os.environ["TOMBO_REPLAY_URL"] = environment.origin("TOMBO_REPLAY_URL", _origin(name, port + 1))
    os.environ["TOMBO_REPLAY_INTERNAL_URL"] = local(host, port + 1)
    # Names under localhost lead to the reader's own machine.
    is_local = urlsplit(os.environ["TOMBO_REPLAY_URL"]).hostname in ("localhost", "127.0.0.1")
    os.environ.setdefault("TOMBO_REPLAY_DOMAIN", "replay.localhost" if is_local else "")
    os.environ.setdefault("TOMBO_ONSITE_NETWORKS", "127.0.0.0/8,::1")


def settle_site(host: str, port: int) -> None:
    name = "localhost" if host == "127.0.0.1" else host
    if host in _EVERYWHERE:
        name = socket.gethostname().lower().replace("_", "-")
    os.environ["TOMBO_URL"] = environment.origin("TOMBO_URL", _origin(name, port))


def _origin(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
