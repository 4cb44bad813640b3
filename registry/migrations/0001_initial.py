import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("description", models.TextField(blank=True, max_length=10000)),
                (
                    "citation",
                    models.TextField(blank=True, help_text="How to cite the data.", max_length=10000),
                ),
                (
                    "is_demo",
                    models.BooleanField(default=False, help_text="Whether this is the simulated demo."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("file", models.FileField(blank=True, help_text="The upload, as it came.", upload_to="")),
                ("file_name", models.CharField(max_length=255)),
                ("file_size", models.PositiveBigIntegerField(help_text="In bytes.")),
                (
                    "checksum",
                    models.CharField(
                        blank=True, help_text="SHA-256 of the upload; a sample's parent's.", max_length=64
                    ),
                ),
                (
                    "mapping",
                    models.JSONField(
                        default=dict, help_text="The `ColumnMapping` that the upload is read with."
                    ),
                ),
                (
                    "filters",
                    models.JSONField(
                        help_text="What a sample keeps of its parent; otherwise null.", null=True
                    ),
                ),
                ("rows_file", models.FileField(blank=True, upload_to="")),
                ("steps_file", models.FileField(blank=True, upload_to="")),
                ("students_file", models.FileField(blank=True, upload_to="")),
                (
                    "rows",
                    models.PositiveBigIntegerField(help_text="Student-step rows, graded or not.", null=True),
                ),
                ("students", models.PositiveIntegerField(null=True)),
                ("steps", models.PositiveIntegerField(null=True)),
                ("report", models.JSONField(help_text="The fields of an `ImportReport`.", null=True)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="dataset", to="jobs.job"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="datasets",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="samples",
                        to="registry.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Credential",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("api-token", "Api Token"),
                            ("sign-in", "Sign In"),
                            ("sign-in-once", "Sign In Once"),
                        ],
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(blank=True, help_text="What an API token is for.", max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StepIds",
            fields=[
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="registry.dataset",
                    ),
                ),
                ("ids", models.JSONField(help_text="For each step in order, its ID or null.")),
            ],
        ),
        migrations.CreateModel(
            name="KCModelUpload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.FileField(blank=True, upload_to="")),
                ("file_name", models.CharField(max_length=255)),
                (
                    "kind",
                    models.CharField(
                        blank=True, help_text="Of file, if the uploader chose one.", max_length=20
                    ),
                ),
                ("description", models.TextField(blank=True, max_length=10000)),
                ("author", models.CharField(blank=True, max_length=255)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "report",
                    models.JSONField(
                        help_text="The fields of an `ImportReport`, once it is read.", null=True
                    ),
                ),
                (
                    "unmatched_count",
                    models.PositiveIntegerField(default=0, help_text="Rows that match no step."),
                ),
                ("unmatched_rows", models.JSONField(default=list, help_text="The first of them.")),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="kc_model_uploads",
                        to="registry.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="kc_model_upload",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="KCModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("description", models.TextField(blank=True, max_length=10000)),
                ("author", models.CharField(blank=True, max_length=255)),
                (
                    "matched_steps",
                    models.PositiveIntegerField(
                        help_text="Steps with a KC, unless it came with the log.", null=True
                    ),
                ),
                (
                    "found_by_search",
                    models.BooleanField(default=False, help_text="Whether a search made this model."),
                ),
                ("file", models.FileField(upload_to="")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="kc_models",
                        to="registry.dataset",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        help_text="The model that was edited.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="children",
                        to="registry.kcmodel",
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        help_text="Null if from the log.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="kc_models",
                        to="registry.kcmodelupload",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("dataset", "name"), name="one_kc_model_per_name")
                ],
            },
        ),
    ]
