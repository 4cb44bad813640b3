"""Asking for runs. An upload gets AFM and the step average, and the other student models wait to be asked."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction

from evaluation.boards.service import leaderboard
from evaluation.models import Run, WantedBoard
from evaluation.runs.tasks import compute_run, queue_runs, queue_runs_without_kcs
from jobs import queue
from jobs.models import Job
from registry.contents import row_columns
from registry.models import Dataset, KCModel
from registry.services import lock
from studentmodels import InputError
from studentmodels.models import AFM, EVERY_MODEL, STEP_AVERAGE, STUDENT_MODELS
from studentmodels.ranking.choosing import best_kc_model, is_tried_without_kcs, left_out, usual_models


def fit_board(dataset: Dataset, statistical_model: str) -> int:
    """Fits all the dataset's KC models with it, and those that come later. Returns how many were queued."""
    names = _named(dataset, statistical_model)
    with transaction.atomic():
        dataset = lock(dataset.pk)
        for name in names:
            if name not in (AFM.name, STEP_AVERAGE.name):
                WantedBoard.objects.get_or_create(dataset=dataset, statistical_model=name)
        queued = _add_missing(dataset, list(dataset.kc_models.all()), names) + queue_runs_without_kcs(dataset)
        return queued + _run_again(dataset.runs.filter(statistical_model__in=names))


def fit_kc_model(model: KCModel, statistical_model: str = EVERY_MODEL) -> int:
    """Queues what it lacks, cheapest first, with what needs only its rows. Returns how many runs that is."""
    names = _named(model.dataset, statistical_model)
    without_kcs = [name for name in names if is_tried_without_kcs(STUDENT_MODELS[name].traits)]
    with transaction.atomic():
        dataset = lock(model.dataset_id)
        rows = list(model.runs.finished().values_list("fingerprint", flat=True))
        queued = queue_runs_without_kcs(dataset, without_kcs, rows)
        queued += _add_missing(dataset, list(dataset.kc_models.filter(pk=model.pk)), names)
        runs = model.runs.all() | dataset.runs.without_kcs().filter(fingerprint__in=rows)
        return queued + _run_again(runs.filter(statistical_model__in=names))


def compare_student_models(dataset: Dataset, kc_model: int | None = None) -> dict[str, Any]:
    """Queues the student models that the log supports, with this KC model or else the best."""
    if kc_model is None:
        board = leaderboard(dataset)
        if board.pending or not (best := best_kc_model(board.kc_models)):
            raise InputError("The best KC model is not known yet. Wait for the leaderboard, or name one.")
        kc_model = best["id"]
    if not (model := dataset.kc_models.filter(pk=kc_model).first()):
        raise InputError(f"This dataset has no KC model with the id {kc_model}.")
    return {"kc_model": model.pk, "queued": fit_kc_model(model), "left_out": left_out(row_columns(dataset))}


@transaction.atomic
def fill_in_schemes(dataset: Dataset) -> int:
    """Runs again whatever was computed before one of today's schemes existed. Returns how many runs."""
    dataset = lock(dataset.pk)
    return queue_runs_without_kcs(dataset) + _run_again(
        run for run in dataset.runs.all() if run.lacks_schemes
    )


def _named(dataset: Dataset, statistical_model: str) -> list[str]:
    """Raises `InputError` for a student model that the log does not support."""
    # Until the log is imported, a run that it turns out not to support will fail with the reason.
    columns = row_columns(dataset) if dataset.version_id else ["time"]
    if statistical_model == EVERY_MODEL:
        return [kind.name for kind in usual_models(columns)]
    if objection := STUDENT_MODELS[statistical_model].traits.objection(columns):
        raise InputError(objection)
    return [statistical_model]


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
