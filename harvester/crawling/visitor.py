"""One visit: fetch a target, record it, and say what became of it."""

import logging
from functools import partial

from deposit.models import Element
from formats import media, urls
from formats.http import Head
from harvester.causes import LEFT_OUT, Cause, Missed
from harvester.crawling import recording, revisits
from harvester.crawling.courier import Courier, busy
from harvester.crawling.frontier import Errand, Outcome
from harvester.crawling.journal import Entry, Journal
from harvester.crawling.recording import Content
from harvester.fetching.client import Exchange, Request
from harvester.models import Harvest, Target
from harvester.policy import pace
from harvester.policy.scope import Lead

logger = logging.getLogger(__name__)


class Visitor:
    def __init__(self, harvest: Harvest, journal: Journal, courier: Courier) -> None:
        self._harvest, self._journal, self.courier = harvest, journal, courier
        self._database = courier.shared.database

    async def visit(self, errand: Errand) -> list[str]:
        """Gives the URLs that it added to the frontier."""
        try:
            if errand.status is not None:
                return await self._database(self._reread, errand)
            if self._journal.scope.excludes(errand.lead):
                raise Missed(Cause.EXCLUDED)
            await self.courier.clear(errand.lead.url)
            return await self._capture(errand)
        except Missed as missed:
            return await self.courier.process(self._journal.add, Entry(self._outcome(errand, missed)))

    async def _capture(self, errand: Errand) -> list[str]:
        lead, rules = errand.lead, self._journal.scope.rules
        conditions = revisits.conditions(errand.earlier) if rules.conditional else {}
        request = Request(lead.url, {"Referer": _referer(lead), **conditions}, vet=partial(self._vet, lead))
        exchange = await self.courier.fetch(request)
        if pace.is_busy(exchange.head.status) and self._may_retry(errand, Cause.BUSY):
            exchange.body.close()
            raise busy(exchange, Cause.BUSY)
        unchanged = None
        if errand.earlier and conditions and exchange.head.status == 304:
            try:
                unchanged = await self._database(recording.stored, errand.earlier)
            except OSError:
                logger.exception("The deposited copy of %s cannot be read, so it is fetched again", lead.url)
                return await self._capture(errand._replace(earlier=None))
        return await self.courier.process(self._record, errand, exchange, unchanged)

    def _vet(self, lead: Lead, head: Head) -> None:
        declared = media.declared(head.header("Content-Type"))
        if head.status == 200 and declared not in ("", media.UNKNOWN, "text/plain"):
            self._require_type(lead, declared)

    def _require_type(self, lead: Lead, media_type: str) -> None:
        if not self._journal.scope.wants(lead, media_type):
            raise Missed(Cause.MEDIA_TYPE, media_type)

    def _record(self, errand: Errand, exchange: Exchange, unchanged: Content | None) -> list[str]:
        lead, rules = errand.lead, self._journal.scope.rules
        with exchange.body:
            content = unchanged or recording.received(exchange, rules)
            if content.head.status == 200:
                self._require_type(lead, content.mime)
            if content.size > rules.max_file_bytes:
                raise Missed(Cause.TOO_LARGE, f"{content.size} bytes")
            entry = recording.record(exchange, content, errand.earlier)
            status = content.head.status
            entry.outcome = Outcome(errand, Target.State.DONE, status)
            if pace.is_busy(status):
                entry.outcome = Outcome(errand, Target.State.FAILED, status, Cause.BUSY, f"HTTP {status}")
            # A site that sets a cookie and sends us back wants to be asked once more.
            back = exchange.head.location(lead.url)
            if back and back in (lead.url, lead.via) and self.courier.client.session.cookies(back):
                entry.ask_again = back
            return self._journal.add(entry)

    def _reread(self, errand: Errand) -> list[str]:
        url = errand.lead.url
        element = self._harvest.item.elements.filter(key=Element.key_of(url), url=url).latest("pk")
        entry = recording.with_links(url, recording.stored(element))
        entry.outcome, entry.findings = Outcome(errand, Target.State.DONE, errand.status), ()
        return self._journal.add(entry)

    def _outcome(self, errand: Errand, missed: Missed) -> Outcome:
        if missed.transient and self._may_retry(errand, missed.cause):
            wait = max(pace.back_off(errand.attempts + 1), missed.wait)
            return Outcome(errand, Target.State.RETRY, None, missed.cause, missed.detail, wait)
        state = Target.State.LEFT_OUT if missed.cause in LEFT_OUT else Target.State.FAILED
        return Outcome(errand, state, None, missed.cause, missed.detail)

    def _may_retry(self, errand: Errand, cause: Cause) -> bool:
        retries = self._journal.scope.rules.retries
        if retries is None:
            unanswered = cause == Cause.NO_CONNECTION and not self._journal.files
            retries = pace.usual_retries(attended=self._harvest.attended, unanswered=unanswered)
        return errand.attempts < retries


def _referer(lead: Lead) -> str:
    """What a browser would send: some sites give their images only to their own pages."""
    same_origin = not lead.via or urls.origin(lead.via) == urls.origin(lead.url)
    return lead.via if same_origin else f"{urls.origin(lead.via)}/"
