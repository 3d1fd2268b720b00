import uuid

import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("count", models.PositiveIntegerField()),
                ("until", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("content", models.BinaryField()),
                ("agent", models.CharField(max_length=255)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("previewed", "Previewed"),
                            ("waiting", "Waiting"),
                            ("done", "Done"),
                            ("refused", "Refused"),
                        ],
                        default="previewed",
                        max_length=16,
                    ),
                ),
                ("outcome", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.CharField(db_collation="C", max_length=300)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("agent", models.CharField(max_length=255)),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField()),
            ],
            options={
                "indexes": [models.Index(fields=["subject", "at"], name="purl_change_subject_af3b78_idx")],
            },
        ),
        migrations.CreateModel(
            name="Purl",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.CharField(db_collation="C", max_length=255, unique=True)),
                (
                    "status",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (301, "301: moved for good"),
                            (302, "302: found there, for now"),
                            (303, "303: described there"),
                            (307, "307: there, for now, by the same method"),
                            (404, "404: not there, for now"),
                            (410, "410: gone for good"),
                        ],
                        default=302,
                    ),
                ),
                ("target", models.TextField(blank=True)),
                ("partial", models.BooleanField(default=False)),
                ("title", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.HashIndex(fields=["target"], name="purls_by_target")
                ],
            },
        ),
        migrations.CreateModel(
            name="Target",
            fields=[
                ("digest", models.UUIDField(primary_key=True, serialize=False)),
                ("url", models.TextField()),
                ("host", models.CharField(db_collation="C", max_length=255)),
                (
                    "due_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), db_index=True),
                ),
                ("checked_at", models.DateTimeField(null=True)),
                ("result", models.TextField(blank=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("failing_since", models.DateTimeField(null=True)),
                ("dead", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("failures__gt", 0)),
                        fields=["dead", "failing_since"],
                        name="failing_targets",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("ending", models.CharField(max_length=4)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("used_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Name",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("urn", models.CharField(db_collation="C", max_length=255, unique=True)),
                ("key", models.CharField(db_collation="C", max_length=255)),
                ("reserved_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("published_at", models.DateTimeField(null=True)),
                ("title", models.TextField(blank=True)),
                ("description", models.JSONField(blank=True, default=dict)),
                ("is_general", models.BooleanField(default=False)),
                ("issued_at", models.DateTimeField(null=True)),
                (
                    "access",
                    models.CharField(
                        choices=[
                            ("open", "Open to everyone"),
                            ("onsite", "On site only"),
                            ("embargo", "Under embargo"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="onsite",
                        max_length=16,
                    ),
                ),
                ("embargo_until", models.DateField(null=True)),
                (
                    "after_embargo",
                    models.CharField(
                        choices=[
                            ("open", "Open to everyone"),
                            ("onsite", "On site only"),
                            ("embargo", "Under embargo"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="onsite",
                        max_length=16,
                    ),
                ),
                ("places", models.JSONField(blank=True, default=list)),
                ("managed", models.BooleanField(default=False)),
                (
                    "same_as",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="aliases",
                        to="purl.name",
                    ),
                ),
                (
                    "series",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="editions",
                        to="purl.name",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["key"], name="purl_name_key_d1532c_idx"),
                    models.Index(fields=["issued_at", "id"], name="purl_name_issued__be8c51_idx"),
                    models.Index(fields=["series", "issued_at", "id"], name="purl_name_series__493381_idx"),
                    models.Index(
                        condition=models.Q(("same_as__isnull", False)), fields=["same_as"], name="aliases"
                    ),
                    django.contrib.postgres.indexes.GinIndex(
                        fields=["places"], name="names_by_place", opclasses=["jsonb_path_ops"]
                    ),
                ],
            },
        ),
    ]
