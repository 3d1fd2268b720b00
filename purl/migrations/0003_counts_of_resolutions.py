import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("purl", "0002_names_are_for_good"),
    ]

    operations = [
        migrations.CreateModel(
            name="ResolutionCount",
            fields=[
                ("day", models.DateField()),
                ("on_site", models.PositiveBigIntegerField(default=0)),
                ("remote", models.PositiveBigIntegerField(default=0)),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "day", "name", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "name",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="purl.name",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
