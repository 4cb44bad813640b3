from django.db import migrations, models
from django.db.models import F

# A task's name was the path of its function. It keeps the last part.
_PATHS = [
    "evaluation.tasks.import_log",
    "evaluation.tasks.import_kc_models",
    "evaluation.tasks.fit",
    "evaluation.samples.import_sample",
    "evaluation.elo.run_study",
    "evaluation.searches.run_search",
    "evaluation.comparisons.refit_on_shared_rows",
]
_ROWS_A_SECOND = 250_000.0  # Each job stays as quick or as long as it was.


def name_and_cost(apps, schema_editor):
    jobs = apps.get_model("jobs", "Job").objects
    for path in _PATHS:
        jobs.filter(task=path).update(task=path.rpartition(".")[2])
    jobs.update(cost=F("cost") / _ROWS_A_SECOND)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_workers_and_waiting_times")]

    operations = [
        migrations.RenameField("job", "turn", "place_in_batch"),
        migrations.RenameField("job", "size", "cost"),
        migrations.AlterField(
            "job", "cost", models.FloatField(default=0, help_text="Estimated seconds on one core.")
        ),
        migrations.RunPython(name_and_cost),
    ]
