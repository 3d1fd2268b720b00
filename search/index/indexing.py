"""Indexing deposited items, a slice at a time. The sightings are the record of how far it has got."""

import logging
import time
from itertools import islice
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from deposit.errors import Refused
from deposit.jobs import leases, queue
from deposit.models import Job
from formats.text.extractor import Extractor
from search.index import reading, saving

logger = logging.getLogger(__name__)

SLICE_SECONDS = 15


def index_slice(item_id: UUID | str) -> bool:
    """Safe to run twice, and to kill at any point. Returns whether the job was ours to do."""
    with leases.claim(Job.Kind.INDEX, item_id) as lease, Extractor() as extractor:
        if lease:
            _work(lease, extractor)
    return lease is not None


def _work(lease: leases.Lease, extractor: Extractor) -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    unread = reading.unread(lease.subject)
    files = list(islice(unread, reading.BATCH_FILES))
    while files:
        batch = reading.read(files, extractor)
        with transaction.atomic():
            lease.check()
            saving.save(batch)
        done = len(batch.elements)
        files = [*files[done:], *islice(unread, done)]
        if files and time.monotonic() > deadline:
            lease.release()
            return
    lease.finish()


def backlog() -> QuerySet[Job]:
    return Job.objects.filter(kind=Job.Kind.INDEX)


def retry_failed() -> None:
    for subject in _given_up().values_list("subject", flat=True):
        queue.request(Job.Kind.INDEX, subject)


def wait() -> None:
    """Return once nothing waits to be indexed, doing here what no worker has taken."""
    while backlog().exclude(pk__in=_given_up()).exists():
        due = backlog().filter(failed=False, due_at__lte=Now()).order_by("due_at")
        if not any(_help_with(job.subject) for job in due[:20]):
            time.sleep(0.1)
    if job := _given_up().first():
        raise Refused(
            _(
                "Indexing item %(item)s gave up: %(error)s. The item itself is unharmed. "
                "Once that is mended, `tombo index` starts it again."
            )
            % {"item": job.subject, "error": job.error or _("its worker stopped without a word")}
        )


def _given_up() -> QuerySet[Job]:
    # The second kind is only waiting for the sweeper to say so, and no sweeper may be running.
    return backlog().filter(failed=True) | backlog().filter(
        attempts__gte=leases.MAX_ATTEMPTS, due_at__lte=Now()
    )


def _help_with(item_id: UUID) -> bool:
    try:
        return index_slice(item_id)
    except Exception as error:
        # The job's row has it too, and counts it as any worker's failed attempt.
        logger.warning("Indexing item %s failed: %s", item_id, error)
        return False
