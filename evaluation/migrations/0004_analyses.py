"""Moves Elo studies, searches and refits into one table. Each keeps its id, as its `number`."""

import django.db.models.deletion
from django.db import migrations, models

# By old table: the kind, and the files by their new names.
KINDS = {
    "EloStudy": ("elo-study", {"difficulties": "difficulties_file", "skills": "skills_file"}),
    "Search": ("search", {"start": "start_file"}),
    "SharedRefit": ("refit", {"first": "first_estimates_file", "second": "second_estimates_file"}),
}
TASKS = ("run_study", "run_search", "refit_on_shared_rows")


def move_analyses(apps, schema_editor):
    Analysis, AnalysisCounter = (
        apps.get_model("evaluation", name) for name in ("Analysis", "AnalysisCounter")
    )
    for table, (kind, files) in KINDS.items():
        Old = apps.get_model("evaluation", table)
        ids = list(Old.objects.order_by("pk").values_list("pk", flat=True))
        for pk in ids:  # One at a time, since a summary can be large.
            old = Old.objects.select_related("dataset").get(pk=pk)
            new = Analysis.objects.create(
                kind=kind,
                number=pk,
                dataset_id=old.dataset_id,
                version_id=old.dataset.version_id,
                job_id=old.job_id,
                **(refit_fields(old) if kind == "refit" else study_or_search_fields(old)),
            )
            Analysis.objects.filter(pk=new.pk).update(created_at=old.created_at)
            if kind == "refit":
                new.subjects.add(old.first_id, old.second_id)
            for name, field in files.items():
                if file := getattr(old, field).name:
                    new.files.create(name=name, file=file)
        if last := max([last_id(Old, schema_editor.connection) or 0, *ids]):
            AnalysisCounter.objects.create(kind=kind, last=last)
    apps.get_model("jobs", "Job").objects.filter(task__in=TASKS).update(task="run_analysis")
    # PostgreSQL will not alter a table while checks of its changed rows wait for the commit.
    schema_editor.connection.check_constraints()


def study_or_search_fields(old):
    names = ("settings", "kc_model_ids", "summary", "stop_requested", "best_so_far")
    return {name: getattr(old, name) for name in names if hasattr(old, name)} | {"release": old.version}


def refit_fields(old):
    return {
        "settings": {"first": old.first_id, "second": old.second_id},
        "summary": old.figures and dict(zip(("first", "second"), old.figures, strict=True)),
    }


def last_id(model, connection):
    """The last that was given out. Its row may have been deleted, while links to it remain."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            query = "SELECT max(seq) FROM sqlite_sequence WHERE name = %s"
        else:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id')::regclass)"
        cursor.execute(query, [model._meta.db_table])
        return cursor.fetchone()[0]


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0003_mark_found_models"),
        ("jobs", "0003_task_names_and_costs"),
        ("registry", "0008_versions"),
    ]

    operations = [
        migrations.CreateModel(
            name="AnalysisCounter",
            fields=[
                ("kind", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("last", models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Analysis",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(help_text="The `name` of a registered `Kind`.", max_length=50)),
                (
                    "number",
                    models.PositiveBigIntegerField(
                        help_text="Its id in links and the API. Each kind counts its own."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("settings", models.JSONField(help_text="The fields of its kind's dataclass, as requested.")),
                (
                    "kc_model_ids",
                    models.JSONField(default=dict, help_text="By the names in `settings`, which may change."),
                ),
                ("stop_requested", models.BooleanField(default=False)),
                (
                    "best_so_far",
                    models.JSONField(help_text="A few figures, shown while the job runs.", null=True),
                ),
                ("summary", models.JSONField(help_text="Null until the job is done.", null=True)),
                (
                    "release",
                    models.CharField(blank=True, help_text="Of the KCBoard that computed it.", max_length=50),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="analyses",
                        to="registry.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="analysis", to="jobs.job"
                    ),
                ),
                (
                    "subjects",
                    models.ManyToManyField(
                        help_text="It is deleted with any of these. It outlives all others.",
                        related_name="analyses",
                        to="registry.kcmodel",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="analyses",
                        to="registry.version",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "analyses",
                "ordering": ["-number"],
            },
        ),
        migrations.CreateModel(
            name="AnalysisFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=50)),
                ("file", models.FileField(upload_to="")),
                (
                    "analysis",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="evaluation.analysis",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="analysis",
            constraint=models.UniqueConstraint(fields=("kind", "number"), name="one_analysis_per_number"),
        ),
        migrations.AddConstraint(
            model_name="analysisfile",
            constraint=models.UniqueConstraint(fields=("analysis", "name"), name="one_file_per_name"),
        ),
        migrations.RunPython(move_analyses),
        *(migrations.DeleteModel(name) for name in KINDS),
    ]
