import datetime
import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.datetime
import django.db.models.functions.text
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("deposit", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Host",
            fields=[
                (
                    "name",
                    models.CharField(db_collation="C", max_length=255, primary_key=True, serialize=False),
                ),
                ("owner", models.UUIDField(null=True)),
                ("busy_until", models.DateTimeField()),
                ("wanted_by", models.UUIDField(null=True)),
                ("wanted_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("url", models.TextField()),
                ("server", models.CharField(db_index=True, max_length=300)),
                ("sealed", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("new", "Not listed yet"),
                            ("working", "Transferring"),
                            ("confirming", "Waiting for a second listing"),
                            ("suspect", "Empty listing"),
                            ("aside", "Set aside"),
                            ("incomplete", "Some files failed"),
                            ("complete", "Complete"),
                        ],
                        default="new",
                        max_length=16,
                    ),
                ),
                ("paused", models.BooleanField(default=False)),
                (
                    "hold",
                    models.CharField(
                        blank=True,
                        choices=[("window", "Outside the time window"), ("disk", "The disk is nearly full")],
                        max_length=8,
                    ),
                ),
                ("failures", models.PositiveIntegerField(default=0)),
                ("retry_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("error_at", models.DateTimeField(null=True)),
                ("errors", models.PositiveIntegerField(default=0)),
                ("listings", models.PositiveIntegerField(default=0)),
                ("list_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("listed_at", models.DateTimeField(null=True)),
                ("listed_files", models.PositiveIntegerField(default=0)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("digest_since", models.DateTimeField(null=True)),
                ("rate", models.PositiveBigIntegerField(default=0)),
                ("rate_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["url"],
            },
        ),
        migrations.CreateModel(
            name="Harvest",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="harvest",
                        serialize=False,
                        to="deposit.item",
                    ),
                ),
                (
                    "seeds",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None),
                ),
                ("rules", models.JSONField()),
                (
                    "anchors",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None),
                ),
                ("deadline", models.DateTimeField()),
                ("attended", models.BooleanField(default=True)),
                (
                    "command",
                    models.CharField(
                        blank=True, choices=[("pause", "Pause"), ("stop", "Stop")], max_length=8
                    ),
                ),
                ("paused_at", models.DateTimeField(null=True)),
                ("cookies", models.TextField(blank=True)),
                ("resumable_warc", models.CharField(blank=True, max_length=255)),
                (
                    "baseline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="deposit.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("ftp", "FTP"),
                            ("ftps", "FTPS"),
                            ("http", "HTTP directory listings"),
                            ("wasapi", "WASAPI"),
                        ],
                        max_length=8,
                    ),
                ),
                ("created_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("paused", models.BooleanField(default=False)),
                ("sealed", models.TextField(blank=True)),
                ("nodes_url", models.TextField(blank=True)),
                ("nodes_sealed", models.TextField(blank=True)),
                ("nodes_read_at", models.DateTimeField(null=True)),
                ("nodes_error", models.TextField(blank=True)),
                (
                    "crawls",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                (
                    "types",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("connections", models.PositiveSmallIntegerField(default=10)),
                ("bandwidth", models.PositiveBigIntegerField(null=True)),
                ("paced_until", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("window_start", models.TimeField(null=True)),
                ("window_end", models.TimeField(null=True)),
                ("reserve", models.PositiveBigIntegerField(default=5000000000)),
                ("timeout", models.DurationField(default=datetime.timedelta(seconds=60))),
                ("confirm_after", models.DurationField(default=datetime.timedelta(seconds=21600))),
                ("relist_after", models.DurationField(default=datetime.timedelta(days=7))),
                ("per_file", models.BooleanField(default=False)),
                ("deposit", models.BooleanField(default=False)),
                ("access", models.CharField(blank=True, max_length=16)),
                (
                    "collection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="deposit.collection",
                    ),
                ),
                (
                    "publication",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sources",
                        to="deposit.publication",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="RemoteFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("name", models.TextField(db_collation="C")),
                ("type", models.CharField(max_length=16)),
                ("crawl", models.TextField(blank=True, db_default="")),
                ("url", models.TextField(blank=True, db_default="")),
                ("size", models.PositiveBigIntegerField(null=True)),
                ("modified", models.DateTimeField(null=True)),
                ("checksum", models.TextField(blank=True, db_default="")),
                ("found_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("listing", models.PositiveIntegerField(db_default=0)),
                ("vanished", models.BooleanField(db_default=False)),
                ("superseded", models.BooleanField(db_default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("failed", "Failed"),
                            ("here", "Here"),
                            ("importing", "Being imported"),
                            ("imported", "Imported"),
                            ("refused", "Here, but refused by import"),
                            ("duplicate", "Here from another place"),
                            ("left-out", "No longer selected"),
                        ],
                        db_default="waiting",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(db_default=0)),
                ("failures", models.PositiveIntegerField(db_default=0)),
                ("retry_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True, db_default="")),
                ("received", models.PositiveBigIntegerField(db_default=0)),
                ("validator", models.TextField(blank=True, db_default="")),
                ("sha256", models.CharField(blank=True, db_collation="C", db_default="", max_length=64)),
                ("arrived_at", models.DateTimeField(null=True)),
                ("conflict", models.BooleanField(db_default=False)),
                ("stem", models.TextField(blank=True, db_collation="C", db_default="")),
                ("import_id", models.UUIDField(null=True)),
                (
                    "node",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="harvester.node",
                    ),
                ),
                (
                    "same_as",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="harvester.remotefile",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="harvester.source",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="node",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="nodes", to="harvester.source"
            ),
        ),
        migrations.CreateModel(
            name="Target",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.TextField()),
                ("digest", models.UUIDField()),
                ("host", models.CharField(db_collation="C", max_length=255)),
                ("via", models.TextField(blank=True)),
                ("hop", models.CharField(max_length=16)),
                ("depth", models.PositiveSmallIntegerField()),
                ("hops", models.PositiveSmallIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("retry", "Retry"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("left-out", "Left Out"),
                            ("dismissed", "Dismissed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("status", models.PositiveSmallIntegerField(null=True)),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("out-of-scope", "Outside the scope"),
                            ("excluded", "Matches an excluded pattern"),
                            ("media-type", "Of a media type that is not wanted"),
                            ("calendar", "A trap: an endless calendar"),
                            ("repeating", "A trap: the URL repeats itself"),
                            ("sign-out", "It would sign the harvester out"),
                            ("too-deep", "Too many links from a seed"),
                            ("too-many-hops", "Too many redirects or nested frames"),
                            ("url-too-long", "The URL is too long"),
                            ("robots", "Barred by robots.txt"),
                            ("too-large", "Larger than the largest file allowed"),
                            ("limit", "The harvest reached its limit"),
                            ("stopped", "The harvest was stopped"),
                            ("unknown-host", "The host name does not resolve"),
                            ("private-network", "In a private network"),
                            ("no-connection", "The server does not accept connections"),
                            ("proxy", "The library's proxy refused"),
                            ("sign-in", "Signing in failed"),
                            ("tls", "The secure connection failed"),
                            ("timeout", "The server did not answer in time"),
                            ("reset", "The connection broke"),
                            ("too-slow", "The server sent it too slowly"),
                            ("endless", "The answer never ended"),
                            ("bomb", "The compressed answer expands beyond reason"),
                            ("not-http", "The answer is not valid HTTP"),
                            ("unprocessed", "Tombo could not process it"),
                            ("busy", "The server was busy or in trouble"),
                            ("robots-unreachable", "robots.txt could not be read, which forbids everything"),
                        ],
                        max_length=32,
                    ),
                ),
                ("detail", models.TextField(blank=True, db_default="")),
                ("attempts", models.PositiveSmallIntegerField(db_default=0)),
                ("again", models.BooleanField(db_default=False)),
                ("retry_at", models.DateTimeField(null=True)),
                (
                    "harvest",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="targets",
                        to="harvester.harvest",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Volume",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("bytes", models.PositiveBigIntegerField(default=0)),
                ("files", models.PositiveIntegerField(default=0)),
                (
                    "node",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="volumes",
                        to="harvester.node",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RobotsFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("origin", models.CharField(max_length=300)),
                ("text", models.TextField(blank=True)),
                ("fetched_at", models.DateTimeField()),
                (
                    "harvest",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="robots_files",
                        to="harvester.harvest",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("harvest", "origin"), name="one_robots_per_origin")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"), name="one_source_per_name"
            ),
        ),
        migrations.AddIndex(
            model_name="remotefile",
            index=models.Index(fields=["node", "state", "id"], name="files_by_node"),
        ),
        migrations.AddIndex(
            model_name="remotefile",
            index=models.Index(fields=["source", "name"], name="files_by_name"),
        ),
        migrations.AddIndex(
            model_name="remotefile",
            index=models.Index(
                condition=models.Q(("sha256", ""), _negated=True),
                fields=["source", "sha256"],
                name="files_by_content",
            ),
        ),
        migrations.AddIndex(
            model_name="remotefile",
            index=models.Index(
                condition=models.Q(("stem", ""), _negated=True),
                fields=["source", "stem"],
                name="files_by_stem",
            ),
        ),
        migrations.AddIndex(
            model_name="remotefile",
            index=models.Index(
                condition=models.Q(("state__in", ["here", "importing"])),
                fields=["source", "state", "id"],
                name="files_to_import",
            ),
        ),
        migrations.AddConstraint(
            model_name="remotefile",
            constraint=models.UniqueConstraint(
                models.F("node"),
                django.db.models.functions.text.MD5("path"),
                condition=models.Q(("superseded", False)),
                name="one_file_per_path",
            ),
        ),
        migrations.AddConstraint(
            model_name="node",
            constraint=models.UniqueConstraint(fields=("source", "url"), name="one_node_per_url"),
        ),
        migrations.AddIndex(
            model_name="target",
            index=models.Index(
                condition=models.Q(("state", "waiting")),
                fields=["harvest", "host", "depth", "id"],
                name="frontier",
            ),
        ),
        migrations.AddIndex(
            model_name="target",
            index=models.Index(
                condition=models.Q(("state", "retry")), fields=["harvest", "retry_at"], name="retries"
            ),
        ),
        migrations.AddConstraint(
            model_name="target",
            constraint=models.UniqueConstraint(fields=("harvest", "digest"), name="one_target_per_url"),
        ),
        migrations.AddConstraint(
            model_name="volume",
            constraint=models.UniqueConstraint(fields=("node", "day"), name="one_volume_per_day"),
        ),
    ]
