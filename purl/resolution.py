"""Where a name leads for one reader."""

from purl.models import Copy, Name
from purl.rights import Access, Reader, may_see


def edition(name: Name) -> Name:
    """The latest edition under a general name; any other name stands for itself."""
    editions = name.editions.filter(published_at__isnull=False).exclude(access=Access.WITHDRAWN)
    return editions.order_by("-issued_at", "-pk").first() or name


def choose(name: Name, reader: Reader) -> Copy | None:
    allowed = may_see(reader, name.rights)
    return next((copy for copy in name.copies.all() if allowed or copy.kind != Copy.Kind.OURS), None)
