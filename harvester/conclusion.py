"""The end of a harvest: a candidate with its findings, or a failure with its cause."""

from http import HTTPStatus
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Min
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from deposit.jobs.leases import Lease
from deposit.models import Element, Finding, Item
from deposit.temporary import collecting, segments
from harvester.causes import Cause
from harvester.crawling import frontier
from harvester.models import Harvest, Target
from harvester.policy.scope import MAX_HOPS

# Findings about single seeds; the report lists the rest.
MAX_SEED_FINDINGS = 20
# URLs left out for these causes are worth a finding. The others are the scope doing its job.
_NOTABLE = (Cause.ROBOTS, Cause.TOO_LARGE, Cause.TOO_DEEP, Cause.TOO_MANY_HOPS)


class Ending(NamedTuple):
    """Why a harvest ends before its frontier does."""

    cause: Cause
    what: str


@transaction.atomic
def conclude(lease: Lease, ending: Ending | None) -> None:
    lease.finish()
    harvest = Harvest.objects.select_related("item").get(pk=lease.subject)
    item = harvest.item
    segments.cut_tails(item)
    if ending and (untried := frontier.abandon(item.pk, ending.cause)):
        message = _("The harvest ended at %(what)s, with %(count)d URLs still to fetch.")
        item.findings.create(code=ending.cause, message=message % {"what": ending.what, "count": untried})
    results = {seed: _follow(harvest, seed) for seed in harvest.seeds}
    problems = {seed: result for seed, result in results.items() if isinstance(result, str)}
    for seed, result in results.items():
        if isinstance(result, Element):
            Item.objects.filter(pk=item.pk).update(
                entry_url=result.url, entry_at=result.captured_at, original_url=seed
            )
            _report(harvest, problems)
            collecting.submit(item)
            return
    collecting.fail(item, code="seed-failed", reason=" ".join(list(problems.values())[:MAX_SEED_FINDINGS]))


def _follow(harvest: Harvest, seed: str) -> Element | str:
    """The page that a seed leads to, or why there is none."""
    url = seed
    for _hop in range(MAX_HOPS + 1):
        element = harvest.item.elements.filter(key=Element.key_of(url), url=url).order_by("pk").last()
        if element is None:
            target = harvest.targets.filter(digest=frontier.digest(url)).first()
            return _problem(seed, url, _explain(target) if target else str(Cause.LIMIT.label))
        if element.status < 300:
            return element
        if not element.location:
            return _problem(seed, url, _("The server answered %s") % _status(element.status))
        url = element.location
    return _problem(seed, seed, _("It redirects in a circle"))


def _explain(target: Target) -> str:
    if target.cause in (Cause.UNKNOWN_HOST, Cause.PRIVATE):
        return target.detail.rstrip(".")
    return f"{target.get_cause_display()} ({target.detail})" if target.detail else target.get_cause_display()


def _problem(seed: str, url: str, cause: str) -> str:
    names = {"seed": seed, "url": url, "cause": cause}
    if url == seed:
        return _("The seed %(seed)s could not be harvested. %(cause)s.") % names
    return _("The seed %(seed)s leads to %(url)s, which could not be harvested. %(cause)s.") % names


def _status(status: int) -> str:
    return next((f"{status} {known.phrase}" for known in HTTPStatus if known == status), str(status))


def _report(harvest: Harvest, seed_problems: dict[str, str]) -> None:
    findings = harvest.item.findings
    for seed, problem in list(seed_problems.items())[:MAX_SEED_FINDINGS]:
        findings.create(code="seed-failed", level=Finding.Level.ERROR, message=problem, url=seed)
    missed = harvest.targets.exclude(cause="").values_list("state", "cause")
    for state, cause, count, example in missed.annotate(Count("pk"), Min("url")).order_by("cause"):
        if state == Target.State.FAILED or cause in _NOTABLE:
            message = ngettext(
                "%(count)d URL was not captured: %(cause)s.",
                "%(count)d URLs were not captured: %(cause)s.",
                count,
            )
            findings.create(
                code=cause,
                level=Finding.Level.NOTE
                if cause in (Cause.ROBOTS, Cause.TOO_DEEP)
                else Finding.Level.WARNING,
                message=message % {"count": count, "cause": Cause(cause).label},
                url=example,
            )
