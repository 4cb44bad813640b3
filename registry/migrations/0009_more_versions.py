import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0004_batches_and_error_codes"),
        ("registry", "0008_versions"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="ignored_kc_columns",
            field=models.JSONField(
                default=list,
                help_text="The log's KC models that were deleted, which later files do not bring back.",
            ),
        ),
        migrations.AddField(
            model_name="dataset",
            name="last_version_number",
            field=models.PositiveIntegerField(
                default=1,
                help_text="A deleted version's number is not given again, or old links would mislead.",
            ),
        ),
        migrations.AddField(
            model_name="kcmodel",
            name="carried_from",
            field=models.ForeignKey(
                help_text="Itself, in the version before.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="registry.kcmodel",
            ),
        ),
        migrations.AddField(
            model_name="kcmodel",
            name="column",
            field=models.CharField(
                blank=True, help_text="Its name in the log's files, if it came with them.", max_length=255
            ),
        ),
        migrations.AddField(
            model_name="kcmodel",
            name="is_carried",
            field=models.BooleanField(default=False, help_text="Whether it was, even if that is deleted."),
        ),
        migrations.AddField(
            model_name="version",
            name="checksum",
            field=models.CharField(
                blank=True,
                help_text="SHA-256 of the file that was added. Empty for the first.",
                max_length=64,
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="is_shown",
            field=models.BooleanField(
                default=True,
                help_text="Below editor. Not if it differs from a shown one by only a few students.",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="was_seen",
            field=models.BooleanField(
                default=False, help_text="Whether it has ever had viewers or a public."
            ),
        ),
        migrations.AlterField(
            model_name="kcmodel",
            name="dataset",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="all_kc_models",
                to="registry.dataset",
            ),
        ),
        migrations.CreateModel(
            name="VersionUpload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.FileField(upload_to="")),
                ("file_name", models.CharField(max_length=255)),
                (
                    "mode",
                    models.CharField(help_text="As `append_log` takes it, like `overlap`.", max_length=20),
                ),
                ("overlap", models.CharField(blank=True, max_length=20)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="version_uploads",
                        to="registry.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="version_upload",
                        to="jobs.job",
                    ),
                ),
                (
                    "version",
                    models.OneToOneField(
                        help_text="Once it is imported.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="upload",
                        to="registry.version",
                    ),
                ),
            ],
        ),
    ]
