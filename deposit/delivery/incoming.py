"""Where received files wait until their delivery is accepted or refused. No outside name is a path here."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _

from deposit.errors import Refused
from deposit.models import ReceivedFile
from formats.durable import make_folders


class Busy(Refused):
    """Another request is writing. Try again when it has ended."""


def root() -> Path:
    return Path(settings.TOMBO_HOME) / "incoming"


def folder(delivery_id: UUID) -> Path:
    return root() / str(delivery_id)


def path(file: ReceivedFile) -> Path:
    return folder(file.delivery_id) / str(file.pk)


def remove(delivery_id: UUID) -> None:
    shutil.rmtree(folder(delivery_id), ignore_errors=True)


@contextmanager
def held(delivery_id: UUID, *, alone: bool) -> Iterator[None]:
    """Writers share a delivery; whoever closes it must be alone. A killed process lets go by itself."""
    make_folders(folder(delivery_id))
    descriptor = os.open(folder(delivery_id) / "lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        if alone:
            lock(
                descriptor, _("A file of this delivery is still being received. Try again when it has ended.")
            )
        else:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)


def lock(descriptor: int, complaint: str) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Busy(complaint) from None
