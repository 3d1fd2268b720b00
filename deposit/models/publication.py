import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from deposit.models.profile import Profile
from deposit.registry.rules import Rules
from deposit.registry.schedules import Schedule
from purl.models import Name
from purl.rights import Access, Rights


class Publication(models.Model):
    """The registry's record of a serial or a monograph."""

    class Mode(models.TextChoices):
        HARVEST = "harvest", _("Harvested")
        DELIVERY = "delivery", _("Delivered by the publisher")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # The part of its URN, and of its items' URNs, that stays when the library's prefix changes.
    number = models.PositiveBigIntegerField(unique=True)
    name = models.OneToOneField(Name, models.PROTECT, related_name="+")
    title = models.CharField(_("title"), max_length=1000)
    publisher = models.CharField(_("publisher"), max_length=500, blank=True)
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.HARVEST)
    seeds = ArrayField(models.TextField(), default=list, blank=True)
    profile = models.ForeignKey(Profile, models.PROTECT, null=True, blank=True, related_name="publications")
    # Only what a librarian chose for this publication; `rules` fills in the rest.
    own_rules = models.JSONField(default=dict, blank=True)
    # As `deposit.registry.schedules` reads it. Empty follows the profile.
    own_schedule = models.JSONField(default=dict, blank=True)
    access = models.CharField(_("access"), max_length=16, choices=Access, default=Access.ONSITE)
    last_edition = models.PositiveIntegerField(default=0)
    registered_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["title"])]

    def __str__(self) -> str:
        return self.title

    @property
    def urn(self) -> str:
        return self.name.urn

    @property
    def seed_url(self) -> str:
        return self.seeds[0] if self.seeds else ""

    @property
    def rules(self) -> Rules:
        return Rules.of({**(self.profile.rules if self.profile else {}), **self.own_rules})

    @property
    def schedule(self) -> Schedule | None:
        return Schedule.of(self.own_schedule or (self.profile.schedule if self.profile else {}))

    @property
    def rights(self) -> Rights:
        return Rights(self.access)
