"""The analysis that evaluates two KC models on the rows that they share."""

from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

from django.db import transaction
from django.urls import reverse

import studentmodels
from evaluation.analyses import service as analyses
from evaluation.analyses.kinds import Kind
from evaluation.analyses.running import Outcome, Running
from evaluation.models import Analysis
from evaluation.runs.results import open_result
from jobs.attempts import spare_threads
from registry import contents
from registry import services as registry
from registry.models import KCModel
from studentmodels import InputError
from studentmodels.comparison.rows import on_shared_rows
from studentmodels.fitting.design import build_design
from studentmodels.fitting.figures import Figures
from studentmodels.models import student_model
from studentmodels.runs.estimates import write_estimates

_SIDES = ("first", "second")


@dataclass(frozen=True)
class RefitSettings:
    """The KC models' ids, the lower first."""

    first: int
    second: int
    statistical_model: str


def run(running: Running, settings: RefitSettings) -> Outcome:
    """The summary has each side's figures, and the files its estimates."""
    kind = student_model(settings.statistical_model)
    log, stored = (
        contents.shared_log(running.analysis.version, kind.traits.columns),
        running.analysis.subjects,
    )
    models = on_shared_rows(
        log, *(contents.load_kc_model(stored.get(pk=pk)) for pk in (settings.first, settings.second))
    )

    def report(done: int, share: float) -> None:
        running.report((done + share) / len(models))

    results = {
        side: studentmodels.evaluate(
            log, model, statistical_model=kind, threads=spare_threads(), progress=partial(report, done)
        )
        for done, (side, model) in enumerate(zip(_SIDES, models, strict=True))
    }
    return Outcome(
        {side: result.as_stored() for side, result in results.items()},
        {side: partial(write_estimates, result.estimates) for side, result in results.items()},
    )


def _comparison_page(refit: Analysis) -> str:
    chosen = RefitSettings(**refit.settings)
    query = urlencode({"a": chosen.first, "b": chosen.second, "statistical_model": chosen.statistical_model})
    return f"{reverse('dataset-compare', args=[refit.dataset_id])}?{query}"


REFIT = Kind("refit", "refit on shared rows", RefitSettings, run, page=_comparison_page)


def refit_of(a: KCModel, b: KCModel, statistical_model: str) -> Analysis | None:
    # Through the dataset, which knows the reader's role.
    refits = a.dataset.analyses.filter(
        kind=REFIT.name, settings__statistical_model=statistical_model
    ).select_related("job")
    return refits.filter(subjects=a).filter(subjects=b).first()


@transaction.atomic
def queue_refit(a: KCModel, b: KCModel, statistical_model: str) -> None:
    """Queues it, or queues it again if it failed. One that is under way or done is left alone."""
    dataset = registry.lock(a.dataset_id)
    if dataset.kc_models.filter(pk__in=[a.pk, b.pk]).count() < 2:
        raise InputError("One of these KC models has been deleted.")
    if refit := refit_of(a, b, statistical_model):
        analyses.retry(refit)
    else:
        analyses.queue_analysis(
            dataset, RefitSettings(min(a.pk, b.pk), max(a.pk, b.pk), statistical_model)
        ).subjects.add(a, b)


def refitted(
    refit: Analysis, id_of_a: int, a: studentmodels.Result, b: studentmodels.Result
) -> tuple[studentmodels.Result, studentmodels.Result]:
    """What a finished refit made of the two results."""

    def load(model: studentmodels.KCModel, side: str) -> studentmodels.Result:
        assert refit.summary is not None
        figures = Figures.from_stored(
            refit.summary[side], name=model.name, found_by_search=model.found_by_search
        )
        return open_result(refit.file(side), figures, build_design(a.log, model))

    model_a, model_b = on_shared_rows(a.log, a.kc_model, b.kc_model)
    side_a, side_b = _SIDES if id_of_a == refit.settings["first"] else reversed(_SIDES)
    return load(model_a, side_a), load(model_b, side_b)
