"""Fitting KC models in the background."""

from collections.abc import Sequence
from functools import partial

import studentmodels
from evaluation.boards.leads import current_contenders
from evaluation.costs import cost_of_rows
from evaluation.models import FIGURES, Fit, Result
from jobs import queue
from jobs.attempts import Attempt, job_task, spare_threads
from jobs.files import storing
from registry import contents
from registry.models import KCModel
from studentmodels.fitting.estimates import write_estimates
from studentmodels.fitting.statistical_models import AFM


@job_task("fit")
def fit(attempt: Attempt) -> None:
    wanted = Fit.objects.select_related("kc_model__dataset").get(job=attempt.job_id)
    model = wanted.kc_model
    result = studentmodels.evaluate(
        contents.shared_log(model.dataset),
        contents.load_kc_model(model),
        statistical_model=wanted.statistical_model,
        threads=spare_threads(),
        progress=attempt.report,
    )
    figures = {field: getattr(result, field) for field in FIGURES}
    with storing([partial(write_estimates, result.estimates)], attempt) as (file,):
        Result.objects.create(kc_model=model, estimates_file=file, **figures)
    # Now, so that the board's next reader finds the comparisons made.
    current_contenders(model.dataset_id, wanted.statistical_model, fingerprint=result.fingerprint)


def start_fits(models: Sequence[KCModel]) -> None:
    """For new models of one dataset: AFM first, then whatever else has been asked of the dataset."""
    if models:
        others = models[0].dataset.wanted_boards.values_list("statistical_model", flat=True)
        queue_fits([(model, kind) for kind in (AFM.name, *others) for model in models])


def queue_fits(wanted: Sequence[tuple[KCModel, str]]) -> None:
    """Each is a KC model, with the name of a statistical model."""
    jobs = queue.submit(fit, [cost_of_rows(wanted[0][0].dataset.rows) for _ in wanted])
    Fit.objects.bulk_create(
        Fit(kc_model=model, statistical_model=kind, job=job)
        for (model, kind), job in zip(wanted, jobs, strict=True)
    )
