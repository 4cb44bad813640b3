"""Asking for PFA and IFA, which are fitted on demand, and seeing a KC model under all three."""

from dataclasses import dataclass

from django.db import transaction

from evaluation.models import Fit, Result, WantedBoard
from evaluation.runs.tasks import queue_fits
from jobs import queue
from jobs.models import Job
from registry.models import Dataset, KCModel
from registry.services import lock
from studentmodels.fitting.statistical_models import AFM, STATISTICAL_MODELS, StatisticalModel


@dataclass(frozen=True)
class Standing:
    """How far a KC model has come under one statistical model."""

    kind: StatisticalModel
    job: Job | None
    result: Result | None
    error: str

    @property
    def is_pending(self) -> bool:
        return self.job is not None and self.job.state in Job.UNFINISHED

    @property
    def is_missing(self) -> bool:
        return self.result is None and not self.is_pending


def side_by_side(model: KCModel) -> list[Standing]:
    # Jobs first, so that a fit which ends meanwhile does not look missing.
    jobs = {fit.statistical_model: fit.job for fit in model.fits.select_related("job")}
    results = {result.statistical_model: result for result in model.results.all()}
    errors = {name: model.dataset.error_of(job) for name, job in jobs.items()}
    for name, result in list(results.items()):
        result.fingerprint = model.dataset.shown_fingerprint(result.fingerprint)
        if result.students < model.dataset.fewest_students:
            del results[name]
            errors[name] = "It covers too few students for its figures to be shown."
    return [
        Standing(kind, jobs.get(name), results.get(name), errors.get(name, ""))
        for name, kind in STATISTICAL_MODELS.items()
    ]


@transaction.atomic
def fit_board(dataset: Dataset, statistical_model: str) -> int:
    """Fits all the dataset's KC models with it, and those that come later. Returns how many were queued."""
    dataset = lock(dataset.pk)
    if statistical_model != AFM.name:
        WantedBoard.objects.get_or_create(dataset=dataset, statistical_model=statistical_model)
    return _fit_missing(list(dataset.kc_models.all()), [statistical_model])


@transaction.atomic
def fit_kc_model(model: KCModel) -> int:
    """Queues the statistical models that it lacks, and returns how many."""
    still_there = lock(model.dataset_id).kc_models.filter(pk=model.pk)
    return _fit_missing(list(still_there), list(STATISTICAL_MODELS))


def _fit_missing(models: list[KCModel], kinds: list[str]) -> int:
    fits = Fit.objects.filter(kc_model__in=models, statistical_model__in=kinds)
    asked = set(fits.values_list("kc_model", "statistical_model"))
    new = [(model, kind) for kind in kinds for model in models if (model.pk, kind) not in asked]
    queue_fits(new)
    return len(new) + queue.retry(Job.objects.filter(pk__in=fits.values("job")))
