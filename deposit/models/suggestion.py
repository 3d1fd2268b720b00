from django.db import models
from django.utils import timezone


class Suggestion(models.Model):
    """That somebody suggested a site lately. It is kept only to limit how often they do."""

    # A keyed digest of their network address.
    sender = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.at:%Y-%m-%d %H:%M}"
