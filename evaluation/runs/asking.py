"""Asking for runs. An upload gets AFM and the step average, and the other student models wait to be asked."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from evaluation.models import Run, WantedBoard
from evaluation.runs.tasks import compute_run, queue_runs, queue_runs_without_kcs
from jobs import queue
from jobs.models import Job
from registry.models import Dataset, KCModel
from registry.services import lock
from studentmodels.models import AFM, EVERY_MODEL, STEP_AVERAGE, STUDENT_MODELS


@transaction.atomic
def fit_board(dataset: Dataset, statistical_model: str) -> int:
    """Fits all the dataset's KC models with it, and those that come later. Returns how many were queued."""
    dataset = lock(dataset.pk)
    names = _named(statistical_model)
    for name in set(names) - {AFM.name, STEP_AVERAGE.name}:
        WantedBoard.objects.get_or_create(dataset=dataset, statistical_model=name)
    queued = _add_missing(dataset, list(dataset.kc_models.all()), names) + queue_runs_without_kcs(dataset)
    return queued + _run_again(dataset.runs.filter(statistical_model__in=names))


@transaction.atomic
def fit_kc_model(model: KCModel, statistical_model: str = EVERY_MODEL) -> int:
    """Queues what it lacks, with what needs only its rows. Returns how many runs that is."""
    dataset = lock(model.dataset_id)
    names = _named(statistical_model)
    queued = _add_missing(dataset, list(dataset.kc_models.filter(pk=model.pk)), names)
    rows = list(model.runs.finished().values_list("fingerprint", flat=True))
    queued += queue_runs_without_kcs(dataset, names, rows)
    runs = model.runs.all() | dataset.runs.without_kcs().filter(fingerprint__in=rows)
    return queued + _run_again(runs.filter(statistical_model__in=names))


@transaction.atomic
def fill_in_schemes(dataset: Dataset) -> int:
    """Runs again whatever was computed before one of today's schemes existed. Returns how many runs."""
    dataset = lock(dataset.pk)
    return queue_runs_without_kcs(dataset) + _run_again(
        run for run in dataset.runs.all() if run.lacks_schemes
    )


def _named(statistical_model: str) -> list[str]:
    return list(STUDENT_MODELS) if statistical_model == EVERY_MODEL else [statistical_model]


def _add_missing(dataset: Dataset, models: Sequence[KCModel], names: Sequence[str]) -> int:
    asked = set(dataset.runs.values_list("kc_model", "statistical_model"))
    costs = dict(dataset.runs.filter(statistical_model=AFM.name).values_list("kc_model", "job__cost"))
    new = [
        (
            Run(dataset=dataset, version_id=model.version_id, kc_model=model, statistical_model=name),
            costs.get(model.pk, 0),
        )
        for name in names
        for model in models
        if STUDENT_MODELS[name].traits.kcs != "unused" and (model.pk, name) not in asked
    ]
    return queue_runs(new)


def _run_again(runs: Iterable[Run]) -> int:
    """Those that failed, were cancelled or lack a scheme. Their figures stay until the new ones are in."""
    runs = list(runs)
    jobs = Job.objects.filter(pk__in=[run.job_id for run in runs if run.job_id])
    done = dict(jobs.filter(state=Job.State.DONE).values_list("pk", "cost"))
    outdated = [run for run in runs if run.lacks_schemes and run.job_id in done]
    replaced = [run.job_id or 0 for run in outdated]
    for run, job in zip(outdated, queue.submit(compute_run, [done[pk] for pk in replaced]), strict=True):
        run.job = job
    Run.objects.bulk_update(outdated, ["job"])
    jobs.filter(pk__in=replaced).delete()
    return len(outdated) + queue.retry(jobs)
