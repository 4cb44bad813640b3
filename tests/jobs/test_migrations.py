from importlib import import_module

import pytest
from django.apps import apps

from jobs.models import Job
from registry.models import AWAITING_COLUMNS

pytestmark = pytest.mark.django_db


def test_stored_jobs_get_the_tasks_names_and_stay_in_their_queues():
    for task, rows in (("evaluation.tasks.fit", 500_000), ("evaluation.searches.run_search", 500_001)):
        Job.objects.create(task=task, cost=rows)
    import_module("jobs.migrations.0003_task_names_and_costs").name_and_cost(apps, None)
    assert {job.task: job.is_long for job in Job.objects.all()} == {"fit": False, "run_search": True}


def test_a_stored_import_that_awaits_columns_gets_the_code():
    unknown = "KCBoard does not know this layout. Say which column is which, and it will import it."
    for error in (unknown, "Line 3 is wrong."):
        Job.objects.create(task="import_log", state="failed", error=error)
    import_module("jobs.migrations.0004_batches_and_error_codes").code_errors(apps, None)
    assert [job.error_code for job in Job.objects.order_by("pk")] == [AWAITING_COLUMNS, ""]
