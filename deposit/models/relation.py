from django.db import models
from django.db.models.functions import Greatest, Least

from deposit.models.publication import Publication


class Relation(models.Model):
    """One publication became another. Both keep their URNs."""

    class Kind(models.TextChoices):
        RENAMED = "renamed"
        CONTINUED = "continued"
        MERGED = "merged"
        SPLIT = "split"

    earlier = models.ForeignKey(Publication, models.PROTECT, related_name="+")
    later = models.ForeignKey(Publication, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Least("earlier", "later"), Greatest("earlier", "later"), name="one_relation_per_pair"
            )
        ]

    def __str__(self) -> str:
        return f"{self.earlier_id} {self.kind} {self.later_id}"

    @classmethod
    def of(cls, publication: Publication) -> "models.QuerySet[Relation]":
        rows = cls.objects.filter(models.Q(earlier=publication) | models.Q(later=publication))
        return rows.select_related("earlier__name", "later__name").order_by("pk")
