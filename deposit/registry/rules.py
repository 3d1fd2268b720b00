"""How a publication is harvested."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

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

    @classmethod
    def of(cls, chosen: Mapping[str, Any]) -> "Rules":
        return cls(**chosen)


def clean_rules(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Check what a librarian chose, and drop what they left open."""
    chosen = {name: value for name, value in chosen.items() if value is not None}
    rules = Rules.of(chosen)
    if not 0 <= rules.depth <= MAX_DEPTH:
        raise Refused(_("The depth must be between 0 and %d.") % MAX_DEPTH)
    if rules.delay is not None and not 0 <= rules.delay <= MAX_DELAY:
        raise Refused(_("The delay must be between 0 and %d seconds.") % MAX_DELAY)
    if not 1 <= rules.connections <= MAX_CONNECTIONS:
        raise Refused(_("The number of connections must be between 1 and %d.") % MAX_CONNECTIONS)
    return chosen
