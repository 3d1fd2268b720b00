from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("harvester", "0002_rules_and_control")]

    operations = [
        migrations.AlterField(
            model_name="target",
            name="state",
            field=models.CharField(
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
    ]
