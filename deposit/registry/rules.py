"""How a publication is harvested."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from deposit.errors import Refused

MAX_DEPTH = 1000
MAX_DELAY = 3600
MAX_CONNECTIONS = 32


@dataclass(frozen=True)
class Rules:
    # Links followed from a seed.
    depth: int = 6
    # Seconds between requests to a host, by agreement with the publisher. None adapts to the server.
    delay: float | None = None
    connections: int = 1
    max_file_bytes: int = 10 * 10**9
    max_bytes: int = 100 * 10**9
    max_files: int = 1_000_000
    max_seconds: int = 14 * 24 * 3600
    # Seconds that a server may keep us waiting.
    timeout: float = 30
    retries: int = 3

    @classmethod
    def of(cls, chosen: Mapping[str, Any]) -> "Rules":
        return cls(**chosen)


RANGES = {
    "depth": (gettext_lazy("The depth"), 0, MAX_DEPTH),
    "delay": (gettext_lazy("The delay, in seconds,"), 0, MAX_DELAY),
    "connections": (gettext_lazy("The number of connections"), 1, MAX_CONNECTIONS),
    "max_file_bytes": (gettext_lazy("The largest file, in bytes,"), 1, 10**12),
    "max_bytes": (gettext_lazy("The total size, in bytes,"), 1, 10**14),
    "max_files": (gettext_lazy("The number of files"), 1, 10**8),
    "max_seconds": (gettext_lazy("The time limit, in seconds,"), 1, 366 * 24 * 3600),
    "timeout": (gettext_lazy("The time-out, in seconds,"), 1, 600),
    "retries": (gettext_lazy("The number of retries"), 0, 10),
}


def clean_rules(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Check what a librarian chose, and drop what they left open."""
    chosen = {name: value for name, value in chosen.items() if value is not None}
    Rules.of(chosen)
    for name, (what, least, most) in RANGES.items():
        if name in chosen and not least <= chosen[name] <= most:
            names = {"what": what, "least": least, "most": most}
            raise Refused(_("%(what)s must be between %(least)d and %(most)d.") % names)
    return chosen
