from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task", models.CharField(max_length=200)),
                (
                    "size",
                    models.PositiveBigIntegerField(
                        default=0, help_text="Roughly, the rows that it works through."
                    ),
                ),
                (
                    "turn",
                    models.PositiveIntegerField(
                        default=0, help_text="Its place among jobs submitted together."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "attempt",
                    models.PositiveIntegerField(
                        default=0, help_text="Never reset, so it identifies a lease."
                    ),
                ),
                (
                    "interruptions",
                    models.PositiveIntegerField(default=0, help_text="Leases lost since it was submitted."),
                ),
                ("lease_until", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="LooseFile",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("keep_until", models.DateTimeField()),
                ("job_id", models.BigIntegerField(null=True)),
                ("attempt", models.PositiveIntegerField(default=0)),
            ],
        ),
    ]
