"""Names that came from outside."""

import os
import re

from formats.phrases import phrase as _

MAX_LENGTH = 2000

_OUTSIDE = re.compile(r"/|[A-Za-z]:/")
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


class BadPackage(ValueError):
    """The message names the file at fault and the cause."""


def relative(name: str) -> str:
    """The name with `/` between its folders. Raises BadPackage unless it stays below the top."""
    path = name.replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if _OUTSIDE.match(path) or ".." in parts:
        raise BadPackage(_("the path %(name)s leaves the archive", name=quoted(name)))
    if not parts or _UNWRITABLE.search(path):
        raise BadPackage(_("%(name)s is not a file name", name=quoted(name)))
    if len(path.encode()) > MAX_LENGTH:
        raise BadPackage(
            _("the name %(name)s is longer than %(limit)s bytes", name=quoted(name), limit=MAX_LENGTH)
        )
    return "/".join(parts)


def decoded(name: str) -> str:
    """A name from the file system as text that can be stored. One that is not UTF-8 is read as Latin-1."""
    try:
        return os.fsencode(name).decode()
    except UnicodeDecodeError:
        return os.fsencode(name).decode("latin-1")


def quoted(name: str) -> str:
    """The name as a message can show it."""
    shown = "".join(letter if letter.isprintable() else "\ufffd" for letter in name[:300])
    return f"“{shown}{'…' if len(name) > 300 else ''}”"
