"""The spelling of `urn:nbn` names (RFC 8458)."""

import re

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

MAX_LENGTH = 255

# Section 4.2: a country code and sub-namespaces; the first hyphen ends them.
_PREFIX = re.compile(r"urn:nbn:[a-z]{2}(:[a-z0-9]+)*")
_CITATION_PUNCTUATION = "/.,;)]> \t\r\n"


def clean_prefix(text: str) -> str:
    prefix = text.strip().lower().rstrip(":-")
    if not _PREFIX.fullmatch(prefix) or len(prefix) > 100:
        raise ImproperlyConfigured(
            f"TOMBO_URN_PREFIX is {text!r}. It must be urn:nbn: and a two-letter country code, then any "
            "sub-namespaces of letters and digits, as in urn:nbn:pt or urn:nbn:de:bvb (up to 100 in all)."
        )
    return prefix


def compose(*parts: object) -> str:
    """A name in the library's namespace."""
    return "-".join([clean_prefix(settings.TOMBO_URN_PREFIX), *map(str, parts)]).lower()


def lenient(text: str) -> str:
    """A name as we would have minted it, without what citing and typing do to it."""
    return re.sub("%3a", ":", text.strip().lower()).rstrip(_CITATION_PUNCTUATION)
