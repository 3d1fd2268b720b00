from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from purl import urns
from purl.rights import Access, Rights


class Name(models.Model):
    """A URN. It is reserved first, and resolves once it is published."""

    urn = models.CharField(max_length=urns.MAX_LENGTH, unique=True, db_collation="C")
    reserved_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True)
    title = models.TextField(blank=True)
    # An edition points at its publication's general name, which leads to the latest edition.
    series = models.ForeignKey("self", models.PROTECT, null=True, related_name="editions")
    issued_at = models.DateTimeField(null=True)
    access = models.CharField(max_length=16, choices=Access, default=Access.ONSITE)
    embargo_until = models.DateField(null=True)
    after_embargo = models.CharField(max_length=16, choices=Access, default=Access.ONSITE)

    class Meta:
        indexes = [
            models.Index(fields=["issued_at", "id"]),
            models.Index(fields=["series", "issued_at", "id"]),
        ]

    def __str__(self) -> str:
        return self.urn

    @property
    def access_now(self) -> Access:
        return Access(self.rights.in_force(timezone.localdate()))

    @property
    def rights(self) -> Rights:
        return Rights(self.access, self.embargo_until, self.after_embargo)


class Copy(models.Model):
    """A place where the named thing can be read. The first that the reader may use wins."""

    class Kind(models.TextChoices):
        # A path on the replay origin, so that names survive a move of that origin. The rights apply.
        OURS = "ours"
        ORIGINAL = "original"

    name = models.ForeignKey(Name, models.CASCADE, related_name="copies")
    position = models.PositiveSmallIntegerField()
    kind = models.CharField(max_length=16, choices=Kind)
    location = models.TextField()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["name", "position"], name="purl_copy_position")]

    def __str__(self) -> str:
        return self.location

    @property
    def url(self) -> str:
        return settings.TOMBO_REPLAY_URL + self.location if self.kind == self.Kind.OURS else self.location


class Token(models.Model):
    """Lets a program act as a user. `purl.tokens` makes and checks them."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    # Its last characters, by which its holder knows it.
    ending = models.CharField(max_length=4)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.label
