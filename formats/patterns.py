"""Patterns for URLs, in the manner of robots.txt: `*` is any text, and a final `$` is the end.

A pattern may match anywhere, in any case, and with or without percent-escapes. Matching takes linear
time, so no pattern can stall a worker.
"""

from collections.abc import Iterable
from urllib.parse import unquote


class Patterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [
            (_plain(text.removesuffix("$")).split("*"), text.endswith("$")) for text in patterns
        ]

    def match(self, url: str) -> bool:
        if not self._patterns:
            return False
        url = _plain(url)
        return any(_matches(url, parts, to_the_end) for parts, to_the_end in self._patterns)


def _plain(text: str) -> str:
    return unquote(text).lower()


def _matches(url: str, parts: list[str], to_the_end: bool) -> bool:
    if to_the_end:
        if not url.endswith(parts[-1]):
            return False
        url, parts = url.removesuffix(parts[-1]), parts[:-1]
    position = 0
    for part in parts:
        position = url.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True
