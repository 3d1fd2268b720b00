"""Changing how publications are harvested. Each change is an event, and a new version in storage."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from deposit.errors import Refused
from deposit.jobs import queue
from deposit.models import Event, Job, Profile, Publication
from deposit.models.event import Agent
from deposit.registry import appointments, registration
from deposit.registry.rules import clean_rules
from deposit.registry.schedules import Schedule, clean_schedule
from deposit.registry.seeds import clean_seeds
from deposit.typed import clean_text

_CLEANERS: Mapping[str, Any] = {
    "title": registration.clean_title,
    "publisher": registration.clean_publisher,
    "seeds": clean_seeds,
    "own_rules": clean_rules,
    "own_schedule": clean_schedule,
    "profile": lambda profile: profile,
}


def edit(publication: Publication, *, by: Agent, **changes: Any) -> None:
    """Set fields of a publication. A harvest that is running keeps the rules that it began with."""
    changes = {name: _CLEANERS[name](value) for name, value in changes.items()}
    with transaction.atomic():
        publication.refresh_from_db(from_queryset=Publication.objects.select_for_update(no_key=True))
        if differences := _apply(publication, changes):
            if "seeds" in changes:
                publication.mode = (
                    Publication.Mode.HARVEST if publication.seeds else Publication.Mode.DELIVERY
                )
            publication.save()
            appointments.follow_schedules(Publication.objects.filter(pk=publication.pk))
            _record([publication], by, differences)


def save_profile(profile: Profile, *, by: Agent, name: str, rules: Mapping[str, Any]) -> None:
    """Create a profile, or change it for all its publications."""
    changes = {"name": clean_text(name, what=_("The name"), limit=200), "rules": clean_rules(rules)}
    try:
        with transaction.atomic():
            if differences := _apply(profile, changes):
                profile.save(update_fields=None if profile._state.adding else list(changes))
                detail = _("Profile “%(name)s”: %(changes)s") % {"name": profile, "changes": differences}
                _record(profile.publications.all(), by, detail)
    except IntegrityError:
        raise Refused(_("There is already a profile called “%s”.") % changes["name"]) from None


def schedule_profile(profile: Profile, *, by: Agent, schedule: Mapping[str, Any]) -> None:
    """Set the schedule of all its publications that have none of their own."""
    changes = {"schedule": clean_schedule(schedule)}
    with transaction.atomic():
        profile.refresh_from_db(from_queryset=Profile.objects.select_for_update(no_key=True))
        if differences := _apply(profile, changes):
            profile.save()
            appointments.follow_schedules(profile.publications.all())
            detail = _("Profile “%(name)s”: %(changes)s") % {"name": profile, "changes": differences}
            _record(profile.publications.all(), by, detail)


def _apply(subject: Publication | Profile, changes: Mapping[str, Any]) -> str:
    """Gives what changed, for the audit trail."""
    differences = []
    for name, value in changes.items():
        differences += _differences(name, getattr(subject, name), value)
        setattr(subject, name, value)
    return "; ".join(differences)


def _differences(name: str, old: Any, new: Any) -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict) and name.endswith("rules"):
        return [text for key in {**old, **new} for text in _differences(key, old.get(key), new.get(key))]
    shown = [json.dumps(value, ensure_ascii=False, default=str) for value in (old, new)]
    if name.endswith("schedule"):
        shown = [_schedule_text(old), _schedule_text(new)]
    return [] if old == new else [f"{name.removeprefix('own_')}: {shown[0]} → {shown[1]}"]


def _schedule_text(stored: Mapping[str, str]) -> str:
    if schedule := Schedule.of(stored):
        return _("%(when)s (from %(start)s)") % {"when": schedule.describe(), "start": schedule.start}
    return _("never") if stored else _("not set")


def _record(publications: Iterable[Publication], by: Agent, detail: str) -> None:
    for publication in publications:
        Event.record(publication, Event.Kind.EDITED, by=by, detail=detail)
        queue.request(Job.Kind.RECORD, publication.pk)
