"""Keeping the files as they came, in the item's `original/` folder."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from deposit.delivery import incoming
from deposit.models import ReceivedFile
from formats.durable import make_folders, sync_folder
from formats.packages.paths import MAX_LENGTH, BadPackage, quoted
from formats.phrases import phrase as _

# What some file system forbids or drops, and the mark of an escape.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f%<>:"|?*\\]|[. ]\Z')
_MAX_PART = 255


def stored_name(name: str) -> str:
    """Its path under `original/`. A name too long for a file system is replaced by `%-` and its SHA-256."""
    parts = [_UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", part) for part in name.split("/")]
    sizes = [len(part.encode()) for part in parts]
    if max(sizes) > _MAX_PART or sum(sizes) > MAX_LENGTH or len(parts) > 100:
        return f"%-{hashlib.sha256(name.encode()).hexdigest()}"
    return "/".join(parts)


def keep(files: Sequence[ReceivedFile], item_folder: Path) -> None:
    """Hard links, so that the received files stay until the item is committed and nothing is copied."""
    targets = {item_folder / "original" / stored_name(file.name): file for file in files}
    for target, file in targets.items():
        try:
            make_folders(target.parent)
            target.hardlink_to(incoming.path(file))
        except (FileExistsError, NotADirectoryError):
            raise BadPackage(
                _("the name %(name)s clashes with that of another file", name=quoted(file.name))
            ) from None
    for folder in {target.parent for target in targets}:
        sync_folder(folder)
