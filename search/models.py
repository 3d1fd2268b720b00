"""The index. All of it derives from deposited items, and none of it holds rights."""

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models

from deposit.models import Element, Item


class Text(models.Model):
    """A distinct title and body, wherever and however often it was published."""

    # Of the rules in `words` and `index.passages` by which its passages were made.
    FORMAT = 1

    digest = models.CharField(max_length=64, unique=True, db_collation="C")
    format = models.PositiveSmallIntegerField()
    title = models.TextField(blank=True)
    language = models.CharField(max_length=3, blank=True)
    # In characters. Ranking asks only how it compares with the others.
    length = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.title or self.digest


class Passage(models.Model):
    """A stretch of a text, short enough for a tsvector to hold every position."""

    TITLE = 0

    text = models.ForeignKey(Text, models.CASCADE, related_name="passages", db_index=False)
    number = models.PositiveIntegerField()
    body = models.TextField()
    vector = SearchVectorField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["text", "number"], name="passage_number")]
        indexes = [GinIndex(fields=["vector"], name="passage_vector")]

    def __str__(self) -> str:
        return f"{self.text_id}/{self.number}"


class Extraction(models.Model):
    """What a file's bytes gave, so that they are never parsed again."""

    sha256 = models.CharField(max_length=64, db_collation="C")
    kind = models.CharField(max_length=16)
    # The empty text, if there was a problem.
    text = models.ForeignKey(Text, models.CASCADE, related_name="+")
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sha256", "kind"], name="extracted_once")]

    def __str__(self) -> str:
        return self.sha256


class Surrogate(models.Model):
    """One version of a document: a text at a URL."""

    text = models.ForeignKey(Text, models.CASCADE, related_name="surrogates", db_index=False)
    # A digest of the URL, which the versions of a document share.
    address = models.UUIDField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["text", "address"], name="one_surrogate_per_version")]

    def __str__(self) -> str:
        return f"{self.text_id} at {self.address}"


class Sighting(models.Model):
    """An item's capture of a version. Dates and visibility come from these alone."""

    element = models.OneToOneField(Element, models.CASCADE, primary_key=True, related_name="sighting")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    surrogate = models.ForeignKey(Surrogate, models.CASCADE, related_name="sightings")
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.surrogate_id} in {self.item_id}"
