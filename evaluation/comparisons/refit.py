"""The analysis that evaluates two KC models on the rows that they share."""

from dataclasses import dataclass
from functools import partial

from django.db import transaction

import studentmodels
from evaluation.analyses import service as analyses
from evaluation.analyses.kinds import Kind
from evaluation.analyses.running import Outcome, Running
from evaluation.models import FIGURES, Analysis
from jobs.attempts import spare_threads
from registry import contents
from registry import services as registry
from registry.models import KCModel
from studentmodels import InputError
from studentmodels.comparison.rows import on_shared_rows
from studentmodels.fitting.estimates import load_estimates, write_estimates

_SIDES = ("first", "second")


@dataclass(frozen=True)
class RefitSettings:
    """The KC models' ids, the lower first."""

    first: int
    second: int


def run(running: Running, settings: RefitSettings) -> Outcome:
    """The summary has each side's figures, and the files its estimates."""
    log, stored = contents.shared_log(running.analysis.version), running.analysis.subjects
    models = on_shared_rows(
        log, *(contents.load_kc_model(stored.get(pk=pk)) for pk in (settings.first, settings.second))
    )

    def report(done: int, share: float) -> None:
        running.report((done + share) / len(models))

    results = {
        side: studentmodels.evaluate(log, model, threads=spare_threads(), progress=partial(report, done))
        for done, (side, model) in enumerate(zip(_SIDES, models, strict=True))
    }
    return Outcome(
        {side: {field: getattr(result, field) for field in FIGURES} for side, result in results.items()},
        {side: partial(write_estimates, result.estimates) for side, result in results.items()},
    )


REFIT = Kind("refit", "refit on shared rows", RefitSettings, run)


def refit_of(a: KCModel, b: KCModel) -> Analysis | None:
    # Through the dataset, which knows the reader's role.
    refits = a.dataset.analyses.filter(kind=REFIT.name).select_related("job")
    return refits.filter(subjects=a).filter(subjects=b).first()


@transaction.atomic
def queue_refit(a: KCModel, b: KCModel) -> None:
    """Queues it, or queues it again if it failed. One that is under way or done is left alone."""
    dataset = registry.lock(a.dataset_id)
    if dataset.kc_models.filter(pk__in=[a.pk, b.pk]).count() < 2:
        raise InputError("One of these KC models has been deleted.")
    if refit := refit_of(a, b):
        analyses.retry(refit)
    else:
        analyses.queue_analysis(dataset, RefitSettings(*sorted([a.pk, b.pk]))).subjects.add(a, b)


def refitted(
    refit: Analysis, id_of_a: int, a: studentmodels.Result, b: studentmodels.Result
) -> tuple[studentmodels.Result, studentmodels.Result]:
    """What a finished refit made of the two results."""

    def load(model: studentmodels.KCModel, side: str) -> studentmodels.Result:
        assert refit.summary is not None
        with contents.open_stored(refit.file(side)) as file:
            estimates = load_estimates(file)
        return studentmodels.Result(
            name=model.name,
            found_by_search=model.found_by_search,
            log=a.log,
            model=model,
            estimates=estimates,
            coefficients=estimates.parameters,
            **refit.summary[side],
        )

    model_a, model_b = on_shared_rows(a.log, a.model, b.model)
    side_a, side_b = _SIDES if id_of_a == refit.settings["first"] else reversed(_SIDES)
    return load(model_a, side_a), load(model_b, side_b)
