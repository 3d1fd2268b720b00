"""Each publication's next run. It is a row, so it stays due through any downtime."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, groupby, islice

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from deposit.models import Appointment, Profile, Publication
from deposit.registry.schedules import Schedule, instant, wall_time

# The key of an advisory lock.
_EDITING = 0x7363686564


def follow_schedules(publications: QuerySet[Publication]) -> None:
    """Call it in the transaction that changes their schedule or their profile."""
    # One edit at a time, so that a publication which joins or leaves a profile sees its last change.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_EDITING])
    rows = publications.values_list("pk", "own_schedule", "profile__schedule")
    schedules = {key: own or shared or {} for key, own, shared in rows}
    known, now = Appointment.objects.select_for_update().in_bulk(schedules), timezone.now()
    changed = []
    for key, schedule in schedules.items():
        appointment = known.get(key) or Appointment(publication_id=key)
        if schedule != appointment.schedule:
            appointment.schedule = schedule
            # A run that is already owed is not lost to an edit.
            if not (Schedule.of(schedule) and is_due(appointment, now)):
                plan(appointment, now)
            changed.append(appointment)
    Appointment.objects.bulk_create(
        changed,
        batch_size=1000,
        update_conflicts=True,
        unique_fields=["publication"],
        update_fields=["schedule", "due", "planned_at"],
    )


def plan(appointment: Appointment, now: datetime) -> None:
    """Set its next run. The caller saves it."""
    schedule = Schedule.of(appointment.schedule)
    runs = [run.isoformat() for run in islice(schedule.after(wall_time(now)), 2)] if schedule else []
    # Where the clock has gone back, the run that was made last lies ahead again.
    if sum(run <= appointment.served for run in runs) == 1:
        del runs[0]
    appointment.due, appointment.planned_at = runs[0] if runs else "", now


def stamp(now: datetime) -> str:
    """The wall time, as an appointment stores it."""
    return wall_time(now).isoformat(timespec="seconds")


def is_due(appointment: Appointment, now: datetime) -> bool:
    return "" < appointment.due <= stamp(now)


def next_runs(publication: Publication, number: int) -> list[datetime]:
    """The first is in the past while a run is owed."""
    appointment = Appointment.objects.filter(publication=publication).exclude(due="").first()
    if not appointment or not (schedule := Schedule.of(appointment.schedule)):
        return []
    due = datetime.fromisoformat(appointment.due)
    return _instants(chain([due], schedule.after(max(due, wall_time(timezone.now())))), number)


def next_shared_runs(profile: Profile, number: int) -> list[datetime]:
    schedule = Schedule.of(profile.schedule)
    return _instants(schedule.after(wall_time(timezone.now())), number) if schedule else []


def _instants(runs: Iterator[datetime], number: int) -> list[datetime]:
    return [run for run, _same in islice(groupby(map(instant, runs)), number)]
