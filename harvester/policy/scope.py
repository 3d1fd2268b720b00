"""Which URLs belong to a publication. Pure: each refusal is the reason that the report gives."""

from collections.abc import Iterable
from typing import NamedTuple

from deposit.registry.rules import Rules
from formats import urls
from formats.links import Hop
from harvester.causes import Cause

SEED = "seed"
# As many redirects as browsers follow.
MAX_HOPS = 20


class Lead(NamedTuple):
    """A URL, and the way that we came to it."""

    url: str
    hop: str = SEED
    via: str = ""
    depth: int = 0
    hops: int = 0

    def to(self, url: str, hop: Hop) -> "Lead":
        if hop == Hop.LINK:
            return Lead(url, hop, self.url, self.depth + 1, 0)
        # Where a seed redirects is a seed too.
        role = SEED if hop == Hop.REDIRECT and self.hop == SEED else hop
        return Lead(url, role, self.url, self.depth, self.hops + 1)


class Scope:
    def __init__(self, anchors: Iterable[str], rules: Rules) -> None:
        self.anchors = list(anchors)
        self.rules = rules
        self._folders: dict[str, tuple[str, ...]] = {}
        for anchor in self.anchors:
            site, path = _split(anchor)
            self._folders[site] = (*self._folders.get(site, ()), path[: path.rindex("/") + 1])
        self._hosts = {urls.without_www(urls.host(anchor)) for anchor in self.anchors}

    def following(self, seed: str, target: str) -> "Scope":
        """The scope once we know that a seed redirects."""
        (site, path), (new_site, new_path) = _split(seed), _split(target)
        # `/revista` was a folder after all, so the rest of the host is not the publication's.
        is_folder = site == new_site and new_path.startswith(f"{path}/")
        kept = [anchor for anchor in self.anchors if not (is_folder and _split(anchor) == (site, path))]
        return Scope(dict.fromkeys([*kept, target]), self.rules)

    def is_publishers(self, host: str) -> bool:
        """Whether an agreement with the publisher covers this host."""
        return urls.without_www(host) in self._hosts

    def contains(self, url: str) -> bool:
        site, path = _split(url)
        # With the slash added, a link to `/revista` counts as inside `/revista/`.
        return f"{path}/".startswith(self._folders.get(site, ()))

    def refusal(self, lead: Lead) -> Cause | None:
        if len(lead.url) > urls.MAX_LENGTH:
            return Cause.URL_TOO_LONG
        if lead.hops > MAX_HOPS:
            return Cause.TOO_MANY_HOPS
        # A page needs its images and style sheets, wherever they are and however deep it is.
        if lead.hop != Hop.LINK:
            return None
        if not self.contains(lead.url):
            return Cause.OUT_OF_SCOPE
        return Cause.TOO_DEEP if lead.depth > self.rules.depth else None


def _split(url: str) -> tuple[str, str]:
    """Site and path. The scheme and `www.` make no other site."""
    _, _, authority, rest = url.split("/", 3)
    return urls.without_www(authority), "/" + rest.partition("?")[0]
