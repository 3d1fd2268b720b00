"""One harvest, for the length of one lease."""

import asyncio
import errno
import logging
from contextlib import suppress

from django.utils import timezone
from django.utils.translation import gettext as _

from deposit.jobs.leases import Lease, LeaseLost
from harvester import conclusion
from harvester.causes import Cause
from harvester.crawling import frontier, progress
from harvester.crawling.frontier import Errand
from harvester.crawling.journal import Journal
from harvester.crawling.lanes import Lanes
from harvester.crawling.visitor import Shared, Visitor
from harvester.models import Harvest

logger = logging.getLogger(__name__)

SAVE_SECONDS = 2
# A longer wait for a retry is spent without a lease.
MAX_IDLE_SECONDS = 10
DISK_FULL_SECONDS = 10


async def run(lease: Lease, shared: Shared, leave: asyncio.Event) -> None:
    """Harvest until it is done or `leave` is set. A failure leaves the job to be taken up again."""
    try:
        if opened := await shared.database(progress.resume, lease):
            harvest, journal, robots_files = opened
            visitor = Visitor(harvest.item, journal, robots_files, shared)
            await Crawl(lease, harvest, journal, visitor, shared).run(leave)
    except LeaseLost:
        logger.warning("Another worker took over harvest %s", lease.subject)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            note = _("The disk is full. The harvest will go on by itself once there is room.")
            logger.error("Harvest %s is waiting: the disk is full", lease.subject)
            await shared.database(progress.suspend, lease, "", after=DISK_FULL_SECONDS, note=note)
        else:
            logger.exception("Harvest %s stumbled", lease.subject)
            await shared.database(lease.stumble, error)


class Crawl:
    def __init__(
        self, lease: Lease, harvest: Harvest, journal: Journal, visitor: Visitor, shared: Shared
    ) -> None:
        self._lease, self._harvest, self._journal, self._visitor = lease, harvest, journal, visitor
        self._database = shared.database
        self._lanes = Lanes(self._visit, lambda url: visitor.pace(url).connections)

    async def run(self, leave: asyncio.Event) -> None:
        waker = asyncio.create_task(self._wake_on(leave))
        try:
            come_back_in = await self._crawl(leave)
        finally:
            waker.cancel()
            await self._lanes.stop()
            await self._visitor.close()
            self._journal.segments.close()
        await self._save()
        if self._lanes.error:
            raise self._lanes.error
        if come_back_in is None:
            await self._database(conclusion.conclude, self._lease, self._limit_reached())
        else:
            await self._database(
                progress.suspend, self._lease, self._journal.segments.name, after=come_back_in
            )

    async def _crawl(self, leave: asyncio.Event) -> float | None:
        """Gives the seconds after which there will be more to do, or None at the end."""
        lanes = self._lanes
        while not self._limit_reached():
            if leave.is_set() or lanes.error:
                return 0
            saw_every_host = await self._refill()
            wait: float | None = SAVE_SECONDS
            if saw_every_host and not lanes.out:
                wait = await self._database(frontier.reopen_retries, self._lease.subject)
                if wait is None or wait > MAX_IDLE_SECONDS:
                    return wait
                self._visitor.robots.try_again()
            self._visitor.client.close_idle()
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await lanes.hungry.wait()
        return None

    async def _refill(self) -> bool:
        lanes = self._lanes
        stocked, limit = lanes.stocked(), lanes.per_host
        lanes.asking(stocked)
        await self._save()
        errands = await self._database(
            frontier.load, self._lease.subject, per_host=limit, skip_hosts=stocked, skip_ids=set(lanes.out)
        )
        lanes.fill(errands, limit)
        return not stocked

    async def _save(self) -> None:
        # Not on the loop: the journal stays locked while a large file is compressed.
        batch = await asyncio.to_thread(self._journal.drain)
        await self._database(progress.save, self._lease, batch)
        self._lanes.out.difference_update(outcome.errand.id for outcome in batch.outcomes)

    async def _visit(self, errand: Errand) -> list[str]:
        if self._limit_reached():
            self._lanes.hungry.set()
            return []
        return await self._visitor.visit(errand)

    async def _wake_on(self, leave: asyncio.Event) -> None:
        await leave.wait()
        self._lanes.hungry.set()

    def _limit_reached(self) -> conclusion.Ending | None:
        journal, rules = self._journal, self._journal.scope.rules
        if journal.files >= rules.max_files:
            return conclusion.Ending(Cause.LIMIT, _("the limit of %d files") % rules.max_files)
        if journal.size >= rules.max_bytes:
            return conclusion.Ending(Cause.LIMIT, _("the limit of %d bytes") % rules.max_bytes)
        if timezone.now() >= self._harvest.deadline:
            return conclusion.Ending(Cause.LIMIT, _("the limit of %d seconds") % rules.max_seconds)
        return None
