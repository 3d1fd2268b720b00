"""The files of an import, from when they are taken until they are in an item's folder."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes
from uuid import UUID, uuid4

from deposit.delivery import incoming
from deposit.models import ImportFile
from formats.durable import make_folders, sync_folder

_NO_LINKS = (errno.EXDEV, errno.EPERM, errno.EMLINK, errno.ENOTSUP)


class Unreadable(OSError):
    """The fault is where the file lies, not in our own storage."""


def root() -> Path:
    return incoming.root() / "imports"


def folder(import_id: UUID) -> Path:
    return root() / str(import_id)


def path(file: ImportFile) -> Path:
    return folder(file.batch_id) / str(file.pk)


def remove(import_id: UUID) -> None:
    shutil.rmtree(folder(import_id), ignore_errors=True)


def spelt(source: Path) -> str:
    """A path need not be text in any encoding."""
    return quote(os.fsencode(source))


def source_of(file: ImportFile) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(file.source)))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def take(file: ImportFile, *, link: bool = False) -> None:
    """Put it in our folder, unless it is there. A copy also gives `file` its size and checksum."""
    if (target := path(file)).exists():
        return
    make_folders(target.parent)
    if not (link and _link(source_of(file), target)):
        _copy(file, target)


def make_durable(import_id: UUID) -> None:
    """What was taken. Until then a crash may lose a file, which is then taken again."""
    with suppress(FileNotFoundError):
        sync_folder(folder(import_id))


def _link(source: Path, target: Path) -> bool:
    try:
        target.hardlink_to(source.resolve())
    except FileExistsError:
        pass
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        return False
    with target.open("rb") as linked:
        os.fsync(linked.fileno())
    return True


def _copy(file: ImportFile, target: Path) -> None:
    draft, digest = target.with_name(f"draft-{uuid4()}"), hashlib.sha256()
    try:
        with _reading():
            status = source_of(file).stat()
        with draft.open("xb") as copy:
            for chunk in _chunks(source_of(file)):
                digest.update(chunk)
                copy.write(chunk)
            copy.flush()
            os.fsync(copy.fileno())
            file.size, file.sha256 = copy.tell(), digest.hexdigest()
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        draft.rename(target)
    finally:
        draft.unlink(missing_ok=True)


def _chunks(source: Path) -> Iterator[bytes]:
    with _reading(), source.open("rb") as file:
        while chunk := file.read(1 << 20):
            yield chunk


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error
