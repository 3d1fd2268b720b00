"""Writing to the administrators about a loss, or a store that stays down."""

from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from deposit import mail
from deposit.models import Item, Publication, Replica, StoredObject
from deposit.permanent import roots

# A restart is not worth a letter.
OUTAGE = timedelta(minutes=30)
# When a whole disk fails, the page lists the rest.
MOST_LETTERS = 20
MOST_PATHS = 20
# Replay's process has no such route to reverse.
PAGE = "/desk/preservation/"


def label(subject: UUID) -> str:
    if item := Item.objects.filter(pk=subject).select_related("publication", "name").first():
        return f"{item.publication.title} ({item.name or subject.urn})"
    if publication := Publication.objects.filter(pk=subject).first():
        return f"{publication.title} ({publication.name or subject.urn})"
    return subject.urn


def of_loss(subject: UUID, paths: list[str], absent: list[str]) -> None:
    def compose() -> tuple[str, list[str]]:
        text = [
            _("These files of %s are damaged or missing, and no good copy was found:") % label(subject),
            "\n".join(paths[:MOST_PATHS]),
            _("Put them back from a backup, then run: tombo verify %s") % subject,
        ]
        if absent:
            text.append(_("These stores did not answer, and may have a good copy: %s") % ", ".join(absent))
        return _("No good copy: %s") % label(subject), text

    # Counted by the day, or old losses would silence new ones.
    lately = StoredObject.objects.exclude(lost=[]).filter(checks__at__gt=timezone.now() - timedelta(days=1))
    if lately.distinct()[:MOST_LETTERS].count() < MOST_LETTERS:
        _tell(compose)


@transaction.atomic
def of_outages() -> None:
    listed = Replica.objects.filter(name__in=[root.name for root in roots.configured()])
    down = listed.filter(down_since__lt=timezone.now() - OUTAGE, told=False)
    for replica in down.select_for_update(no_key=True, skip_locked=True):
        _tell(lambda: (_("A store is down: %s") % replica.name, [replica.error]))  # noqa: B023
        listed.filter(pk=replica.pk).update(told=True)


def _tell(compose: Callable[[], tuple[str, list[str]]]) -> None:
    for administrator in User.objects.filter(is_superuser=True, is_active=True):
        with mail.language_of(administrator):
            subject, paragraphs = compose()
            mail.send([administrator.email], subject, "\n\n".join([*paragraphs, settings.TOMBO_URL + PAGE]))
