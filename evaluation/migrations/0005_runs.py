"""Moves fits, results and external analyses into one table of runs, with their scores by scheme.

External analyses keep their ids, which links name.
"""

from importlib import import_module

import django.db.models.deletion
from django.core.management.color import no_style
from django.db import migrations, models

SCHEMES = ("student", "item", "unstratified", "student_step")
NEW_SCHEMES = ("next_answer", "future")
MEASURES = ("rmse", "auc", "log_loss", "trained")
COLUMNS = ("statistical_model", "fingerprint", "observations", "students")
OTHERS = (
    *("kcs", "parameters", "log_likelihood", "plain_log_likelihood", "aic", "bic", "aicc"),
    *("rows_without_kc", "converged", "nested", "seed", "version", "notes"),
)
LIKELIHOODS = {"afm": "penalised", "ifa": "penalised", "pfa": "sequential"}
ONE_OUTCOME = "All these answers have the same outcome, so they cannot tell models apart."


def move_runs(apps, schema_editor):
    Run, External, Fit, Result, Analysis = (
        apps.get_model("evaluation", name)
        for name in ("Run", "ExternalAnalysis", "Fit", "Result", "Analysis")
    )
    runs = []
    for old in External.objects.select_related("dataset"):
        texts = {name: getattr(old, name) for name in ("name", "description", "author", "file_name")}
        place = {"dataset_id": old.dataset_id, "version_id": old.dataset.version_id}
        runs.append(
            Run(pk=old.pk, **place, **texts, file=old.file.name, rows_of_id=old.kc_model_id, **finished(old))
        )
    connection = schema_editor.connection
    last = import_module("evaluation.migrations.0004_analyses").last_id(External, connection) or 0
    last = max([last, *(run.pk for run in runs)])
    results = {(old.kc_model_id, old.statistical_model): old for old in Result.objects.all()}
    for pk, fit in enumerate(Fit.objects.select_related("kc_model").order_by("pk"), last + 1):
        model, old = fit.kc_model, results.get((fit.kc_model_id, fit.statistical_model))
        place = {"dataset_id": model.dataset_id, "version_id": model.version_id, "kc_model_id": model.pk}
        figures = finished(old) if old else {"statistical_model": fit.statistical_model}
        runs.append(Run(pk=pk, **place, job_id=fit.job_id, **figures))
    Run.objects.bulk_create(runs, batch_size=200)
    for statement in connection.ops.sequence_reset_sql(no_style(), [Run]):
        schema_editor.execute(statement)

    for refit in Analysis.objects.filter(kind="refit"):
        refit.settings["statistical_model"] = "afm"
        for side, flat in (refit.summary or {}).items():
            refit.summary[side] = {name: flat[name] for name in COLUMNS} | other_figures(
                {"nested": False} | flat
            )
        refit.save()
    # PostgreSQL will not alter a table while checks of its changed rows wait for the commit.
    connection.check_constraints()


def finished(old):
    return {name: getattr(old, name) for name in COLUMNS} | {
        "other_figures": other_figures(vars(old)),
        "estimates_file": old.estimates_file.name,
        "comparisons": old.comparisons,
        "finished_at": old.created_at,
    }


def other_figures(flat):
    figures = {name: flat[name] for name in OTHERS}
    figures["scores"] = {
        scheme: None
        if flat[f"rmse_{scheme}"] is None
        else {each: flat[f"{each}_{scheme}"] for each in MEASURES}
        for scheme in SCHEMES
    }
    if flat["statistical_model"] == "external":  # Nothing could fill them in.
        figures["scores"] |= dict.fromkeys(NEW_SCHEMES)
        note = "No predictions were uploaded for this scheme."
        figures["notes"] = figures["notes"] | {f"rmse_{scheme}": note for scheme in NEW_SCHEMES}
    return figures | {
        "likelihood": LIKELIHOODS.get(flat["statistical_model"]),
        "one_outcome": ONE_OUTCOME in flat["notes"].values(),
    }


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0004_analyses"),
        ("jobs", "0004_batches_and_error_codes"),
        ("registry", "0008_versions"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("statistical_model", models.CharField(max_length=20)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "fingerprint",
                    models.CharField(blank=True, help_text="Equal for runs on the same rows.", max_length=64),
                ),
                ("observations", models.PositiveBigIntegerField(null=True)),
                ("students", models.PositiveIntegerField(null=True)),
                (
                    "other_figures",
                    models.JSONField(default=dict, help_text="The rest of `Figures`, with scores by scheme."),
                ),
                ("estimates_file", models.FileField(blank=True, upload_to="")),
                (
                    "comparisons",
                    models.JSONField(
                        default=dict,
                        help_text="By board and scheme: the best's estimates file, then the `Difference` from it, if any.",
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=255)),
                ("description", models.TextField(blank=True, max_length=10000)),
                ("author", models.CharField(blank=True, max_length=255)),
                ("file", models.FileField(blank=True, upload_to="")),
                ("file_name", models.CharField(blank=True, max_length=255)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="registry.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="run",
                        to="jobs.job",
                    ),
                ),
                (
                    "kc_model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="registry.kcmodel",
                    ),
                ),
                (
                    "rows_of",
                    models.ForeignKey(
                        help_text="The KC model whose rows it covers. Null for all graded rows, or once that is deleted.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="registry.kcmodel",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="registry.version",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                fields=("kc_model", "statistical_model"), name="one_run_for_a_kc_model"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("kc_model", None), models.Q(("statistical_model", "external"), _negated=True)
                ),
                fields=("version", "fingerprint", "statistical_model"),
                name="one_run_for_a_set_of_rows",
            ),
        ),
        migrations.RunPython(move_runs),
        *(migrations.DeleteModel(name) for name in ("ExternalAnalysis", "Fit", "Result")),
    ]
