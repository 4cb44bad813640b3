"""Moves each imported dataset's rows to its version 1, with the KC models and Step IDs that rest on them."""

import django.db.models.deletion
from django.db import migrations, models

FILES = ("rows_file", "steps_file", "students_file")
MOVED = (*FILES, "rows", "students", "steps", "report")
CASCADE = django.db.models.deletion.CASCADE


def check_constraints(apps, schema_editor):
    """PostgreSQL will not alter a table while checks of its changed rows wait for the commit."""
    schema_editor.connection.check_constraints()


def make_versions(apps, schema_editor):
    Dataset, Version, KCModel, StepIds, DatasetStepIds = (
        apps.get_model("registry", name)
        for name in ("Dataset", "Version", "KCModel", "StepIds", "DatasetStepIds")
    )
    for dataset in list(
        Dataset.objects.exclude(rows_file="").order_by("pk").values("pk", "created_at", *MOVED)
    ):
        pk = dataset["pk"]
        version = Version.objects.create(
            dataset_id=pk, number=1, **{field: dataset[field] for field in MOVED}
        )
        Version.objects.filter(pk=version.pk).update(created_at=dataset["created_at"])
        Dataset.objects.filter(pk=pk).update(version=version)
        KCModel.objects.filter(dataset=pk).update(version=version)
        for retained in DatasetStepIds.objects.filter(dataset=pk):
            StepIds.objects.create(version=version, ids=retained.ids)


def kc_model_version(**options):
    return models.ForeignKey(
        help_text="Whose steps or rows it gives KCs to.",
        on_delete=CASCADE,
        related_name="kc_models",
        to="registry.version",
        **options,
    )


class Migration(migrations.Migration):
    # That migration of `evaluation` reads a dataset's steps from where they were before this one.
    dependencies = [("registry", "0007_earlier_reading"), ("evaluation", "0003_mark_found_models")]

    operations = [
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(help_text="From 1, within the dataset.")),
                *((name, models.FileField(upload_to="")) for name in FILES),
                ("rows", models.PositiveBigIntegerField(help_text="Student-step rows, graded or not.")),
                ("students", models.PositiveIntegerField()),
                ("steps", models.PositiveIntegerField()),
                ("report", models.JSONField(help_text="The fields of an `ImportReport`.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(on_delete=CASCADE, related_name="versions", to="registry.dataset"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("dataset", "number"), name="one_version_per_number")
                ]
            },
        ),
        migrations.AddField(
            model_name="dataset",
            name="version",
            field=models.OneToOneField(
                help_text="The current one, once imported.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="registry.version",
            ),
        ),
        migrations.AddField(model_name="kcmodel", name="version", field=kc_model_version(null=True)),
        # Its primary key changes, so the rows go to a new table.
        migrations.RenameModel("StepIds", "DatasetStepIds"),
        migrations.CreateModel(
            name="StepIds",
            fields=[
                (
                    "version",
                    models.OneToOneField(
                        on_delete=CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="registry.version",
                    ),
                ),
                ("ids", models.JSONField(help_text="For each step in order, its ID or null.")),
            ],
        ),
        migrations.RunPython(make_versions),
        migrations.RunPython(check_constraints),
        migrations.DeleteModel("DatasetStepIds"),
        migrations.AlterField(model_name="kcmodel", name="version", field=kc_model_version()),
        migrations.RemoveConstraint(model_name="kcmodel", name="one_kc_model_per_name"),
        migrations.AddConstraint(
            model_name="kcmodel",
            constraint=models.UniqueConstraint(fields=("version", "name"), name="one_kc_model_per_name"),
        ),
        *(migrations.RemoveField(model_name="dataset", name=name) for name in MOVED),
    ]
