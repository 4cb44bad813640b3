"""Queueing runs, and computing them in the background."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from django.db.models import Exists, OuterRef
from django.db.models.functions import Now
from django.dispatch import Signal

import studentmodels
from evaluation.boards.leads import compare_ahead_of_readers
from evaluation.costs import cost_of_afm, cost_of_rows
from evaluation.models import Run
from evaluation.runs.results import kc_models_of
from jobs import files, queue
from jobs.attempts import Attempt, job_task, spare_threads
from registry import contents
from registry.models import Dataset, KCModel
from registry.services import lock
from studentmodels.models import AFM, STEP_AVERAGE, STUDENT_MODELS, student_model
from studentmodels.runs.estimates import write_estimates

run_finished = Signal()
"""Sent with `dataset` and `run`, under the dataset's lock, in the transaction that stores its figures."""


@job_task("fit")
def compute_run(attempt: Attempt) -> None:
    run = Run.objects.select_related("version", "kc_model").get(job=attempt.job_id)
    kind, (model, rows_of) = student_model(run.statistical_model), kc_models_of(run)
    result = studentmodels.evaluate(
        contents.shared_log(run.version, kind.traits.columns),
        model,
        rows_of=rows_of,
        statistical_model=kind,
        threads=spare_threads(),
        progress=attempt.report,
    )
    with files.storing([partial(write_estimates, result.estimates)], attempt) as (file,):
        this = Run.objects.filter(pk=run.pk)
        # Read afresh, since mapping the log again moves a run to another dataset.
        dataset = lock(this.values_list("dataset", flat=True).first() or run.dataset_id)
        dataset.showing(run.version)
        files.discard(this.values_list("estimates_file", flat=True))
        this.update(**Run.fields_for(result), estimates_file=file, comparisons={}, finished_at=Now())
        if run.kc_model:
            names = [STEP_AVERAGE.name, *_wanted(dataset), *_carried_without_kcs(run.kc_model)]
            queue_runs_without_kcs(dataset, list(dict.fromkeys(names)), [result.fingerprint])
        run_finished.send(Run, dataset=dataset, run=run)
    compare_ahead_of_readers(dataset, kind.name)


def start_runs(stored: Sequence[KCModel], models: Iterable[studentmodels.KCModel]) -> None:
    """For new KC models of one dataset, each beside its contents: AFM, then what else the dataset wants.

    A model that is carried over from an earlier version also gets the student models that it had there.
    """
    if not stored:
        return
    dataset, version = stored[0].dataset, stored[0].version
    costs = [cost_of_afm(version.rows, model) for model in models]
    wanted, earlier = [AFM.name, *_wanted(dataset)], [model.carried_from_id for model in stored]
    had = set(
        Run.objects.filter(kc_model__in=filter(None, earlier)).values_list("kc_model", "statistical_model")
    )
    queue_runs(
        [
            (Run(dataset=dataset, version=version, kc_model=model, statistical_model=name), cost)
            for name in dict.fromkeys([*wanted, *STUDENT_MODELS])
            if STUDENT_MODELS[name].traits.kcs != "unused"
            for model, cost in zip(stored, costs, strict=True)
            if name in wanted or (model.carried_from_id, name) in had
        ]
    )


def queue_runs_without_kcs(
    dataset: Dataset, names: Sequence[str] | None = None, among: Collection[str] | None = None
) -> int:
    """Gives each set of rows on the boards, or `among` these fingerprints, the runs that need no KC model.

    By default those are the step average and what else the dataset wants. This needs the dataset's lock.
    """
    names = [STEP_AVERAGE.name, *_wanted(dataset)] if names is None else names
    runs = dataset.runs.all() if among is None else dataset.runs.filter(fingerprint__in=among)
    present = set(runs.without_kcs().values_list("fingerprint", "statistical_model"))
    sets_of_rows = (
        runs.finished()
        .with_known_rows()
        .order_by("fingerprint")
        .values_list("fingerprint", "version", "observations")
    )
    return queue_runs(
        [
            (
                Run(dataset=dataset, version_id=version, fingerprint=fingerprint, statistical_model=name),
                cost_of_rows(rows),
            )
            for fingerprint, version, rows in sets_of_rows.distinct()
            for name in names
            if STUDENT_MODELS[name].traits.kcs != "needed" and (fingerprint, name) not in present
        ]
    )


def queue_runs(wanted: Sequence[tuple[Run, float]]) -> int:
    """Saves each run with a job. Beside each is what AFM would cost in its place."""
    costs = [cost * STUDENT_MODELS[run.statistical_model].traits.cost for run, cost in wanted]
    for (run, _), job in zip(wanted, queue.submit(compute_run, costs), strict=True):
        run.job = job
    return len(Run.objects.bulk_create(run for run, _ in wanted))


def _carried_without_kcs(model: KCModel) -> list[str]:
    """The student models that ran without KCs on its rows in the version before."""
    if not model.carried_from_id:
        return []
    its_own = Run.objects.filter(
        kc_model=model.carried_from_id, version=OuterRef("version"), fingerprint=OuterRef("fingerprint")
    )
    alike = Run.objects.without_kcs().filter(Exists(its_own), dataset=model.dataset_id)
    return [name for name in alike.values_list("statistical_model", flat=True) if name in STUDENT_MODELS]


def _wanted(dataset: Dataset) -> list[str]:
    boards = dataset.wanted_boards.filter(statistical_model__in=STUDENT_MODELS).order_by("pk")
    return list(boards.values_list("statistical_model", flat=True))
