import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("deposit", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Extraction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(db_collation="C", max_length=64)),
                ("kind", models.CharField(max_length=16)),
                ("links", models.BinaryField(default=b"")),
                ("problem", models.TextField(blank=True)),
                ("read_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "shelf",
                    models.CharField(
                        choices=[("body", "Body"), ("label", "Label"), ("large", "Large")], max_length=5
                    ),
                ),
                ("stemmer", models.CharField(blank=True, max_length=3)),
                ("texts", models.BigIntegerField()),
                ("words", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Coverage",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="deposit.item",
                    ),
                ),
                ("stock", models.CharField(blank=True, max_length=48)),
                ("afresh_since", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("stock", "")), fields=["item"], name="stale_coverage")
                ],
            },
        ),
        migrations.CreateModel(
            name="LinkSet",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "targets",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None),
                ),
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.GinIndex(fields=["targets"], name="link_targets")
                ],
            },
        ),
        migrations.CreateModel(
            name="Spelling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spelling", models.TextField(db_collation="C")),
                ("folded", models.TextField(db_collation="C")),
                ("key", models.TextField(db_collation="C")),
            ],
            options={
                "indexes": [
                    models.Index(fields=["folded"], name="spelling_folded"),
                    models.Index(fields=["key"], name="spelling_key"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Text",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(db_collation="C", max_length=64)),
                (
                    "kind",
                    models.CharField(
                        choices=[("body", "Body"), ("label", "Label")], default="body", max_length=5
                    ),
                ),
                ("format", models.PositiveSmallIntegerField()),
                ("title", models.TextField(blank=True)),
                ("author", models.TextField(blank=True)),
                ("language", models.CharField(blank=True, max_length=3)),
                ("length", models.PositiveIntegerField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("digest", "kind"), name="text_digest")],
            },
        ),
        migrations.CreateModel(
            name="Surrogate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.UUIDField(db_index=True)),
                ("site", models.TextField(blank=True, db_collation="C")),
                (
                    "text",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="surrogates",
                        to="search.text",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "element",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="sighting",
                        serialize=False,
                        to="deposit.element",
                    ),
                ),
                ("seen_at", models.DateTimeField()),
                (
                    "extraction",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sightings",
                        to="search.extraction",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="deposit.item"
                    ),
                ),
                (
                    "links",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sightings",
                        to="search.linkset",
                    ),
                ),
                (
                    "surrogate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="search.surrogate",
                    ),
                ),
                (
                    "label",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="labelled",
                        to="search.text",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("body", models.TextField()),
                ("sequence", models.TextField(db_collation="C")),
                (
                    "text",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="search.text",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="extraction",
            name="text",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="search.text"
            ),
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("part", models.PositiveSmallIntegerField()),
                ("draw", models.PositiveSmallIntegerField()),
                ("length", models.PositiveIntegerField()),
                (
                    "shelf",
                    models.CharField(
                        choices=[("body", "Body"), ("label", "Label"), ("large", "Large")], max_length=5
                    ),
                ),
                ("stemmer", models.CharField(blank=True, max_length=3)),
                ("vector", django.contrib.postgres.search.SearchVectorField()),
                (
                    "marks",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.SmallIntegerField(), size=None
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="search.text",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("target", models.BigIntegerField()),
                ("language", models.CharField(blank=True, max_length=3)),
                ("texts", models.JSONField()),
                (
                    "coverage",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="search.coverage",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["coverage", "target"], name="mentions_of")],
            },
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "stage",
                    models.PositiveSmallIntegerField(choices=[(1, "Read"), (2, "Label"), (3, "Retry")]),
                ),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField()),
                ("files", models.PositiveIntegerField()),
                (
                    "coverage",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="search.coverage",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["coverage", "stage", "id"], name="shares_in_order")],
            },
        ),
        migrations.AddIndex(
            model_name="surrogate",
            index=models.Index(fields=["site"], name="surrogates_by_site"),
        ),
        migrations.AddConstraint(
            model_name="surrogate",
            constraint=models.UniqueConstraint(fields=("text", "address"), name="one_surrogate_per_version"),
        ),
        migrations.AddIndex(
            model_name="sighting",
            index=models.Index(fields=["seen_at", "element"], name="sightings_by_date"),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(fields=("text", "number"), name="passage_number"),
        ),
        migrations.AddConstraint(
            model_name="extraction",
            constraint=models.UniqueConstraint(fields=("sha256", "kind"), name="extracted_once"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("shelf", "body")),
                fields=["marks", "vector"],
                gin_pending_list_limit=4096,
                name="entry_body",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("shelf", "label")),
                fields=["marks", "vector"],
                gin_pending_list_limit=4096,
                name="entry_label",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=django.contrib.postgres.indexes.GinIndex(
                condition=models.Q(("shelf", "large")),
                fields=["marks", "vector"],
                gin_pending_list_limit=4096,
                name="entry_large",
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("text", "part"), name="entry_part"),
        ),
    ]
