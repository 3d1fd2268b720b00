from django.db import models
from django.db.models.functions import Now


class Target(models.Model):
    """An outside URL that names or PURLs lead to, and what the checks have found of it."""

    # Of the URL, which may be too long to index.
    digest = models.UUIDField(primary_key=True)
    url = models.TextField()
    host = models.CharField(max_length=255, db_collation="C")
    due_at = models.DateTimeField(db_default=Now(), db_index=True)
    checked_at = models.DateTimeField(null=True)
    result = models.TextField(blank=True)
    # Failed checks in a row, and when the first was.
    failures = models.PositiveIntegerField(default=0)
    failing_since = models.DateTimeField(null=True)
    dead = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["dead", "failing_since"], condition=models.Q(failures__gt=0), name="failing_targets"
            )
        ]

    def __str__(self) -> str:
        return self.url
