"""Comparing two KC models of a dataset, and refitting them where they cover different rows."""

from dataclasses import dataclass

from django.http import Http404

from evaluation.boards import service as boards
from evaluation.comparisons.refit import queue_refit, refit_of, refitted
from evaluation.models import Analysis
from evaluation.runs.results import finished_run, load_result, require_students, shown_run
from jobs.models import Job
from registry.memory import remembered
from registry.models import Dataset, KCModel
from studentmodels import InputError, Result
from studentmodels.comparison.pair import Comparison
from studentmodels.comparison.rows import Coverage, coverage, require_shared_rows
from studentmodels.models import AFM, student_model
from studentmodels.ranking.leaderboard import Row

_BYTES_PER_ROW = 150  # Two designs, with their predictions and curves.


@dataclass(frozen=True)
class Pair:
    STATUSES = ("ready", "different_rows", "refitting", "refit_failed", "no_shared_rows")

    a: KCModel
    b: KCModel
    coverage: Coverage
    refit: Analysis | None
    statistical_model: str

    @property
    def results(self) -> tuple[Result, Result]:
        return load_result(self.a, self.statistical_model), load_result(self.b, self.statistical_model)

    @property
    def status(self) -> str:
        if self.coverage.same_rows or (self.refit and self.refit.summary):
            return "ready"
        if self.refit:
            return "refit_failed" if self.refit.job.state in Job.STOPPED else "refitting"
        return "different_rows" if self.coverage.shared else "no_shared_rows"


def find_pair(
    dataset: Dataset, a: int | None = None, b: int | None = None, statistical_model: str = AFM.name
) -> Pair:
    """A model that is not named is the best other one, if possible of those that cover the same rows."""
    if (traits := student_model(statistical_model).traits).kcs == "unused":
        raise InputError(f"{traits.label} uses no KCs, so it cannot tell KC models apart.")
    if a is None or b is None:
        ranked = boards.leaderboard(dataset, statistical_model=statistical_model).kc_models
        a = _best_rival(ranked, b) if a is None else a
        b = _best_rival(ranked, a) if b is None else b
    model_a, model_b = _model(dataset, a), _model(dataset, b)
    if a == b:
        raise InputError("Choose two different KC models.")
    for model in (model_a, model_b):
        shown_run(model, statistical_model)
    result_a, result_b = (load_result(model, statistical_model) for model in (model_a, model_b))
    covered = coverage(result_a.log, result_a.kc_model, result_b.kc_model)
    return Pair(model_a, model_b, covered, refit_of(model_a, model_b, statistical_model), statistical_model)


def comparison_of(pair: Pair) -> Comparison:
    """Raises `InputError` unless the pair is ready."""
    a, b = pair.results
    if pair.status != "ready":
        require_shared_rows(a.log, a.kc_model, b.kc_model)
        raise InputError("These models cover different rows. Refit them on the rows that they share first.")

    fewest = pair.a.dataset.fewest_students
    if pair.refit and pair.refit.summary:
        require_students(pair.a.dataset, pair.refit.summary["first"]["students"], "These models share")

    def load() -> Comparison:
        fits = refitted(pair.refit, pair.a.pk, a, b) if pair.refit else (a, b)
        return Comparison(*fits, pair.coverage, fewest)

    key = (
        "comparison",
        fewest,
        *((finished_run(m, pair.statistical_model).estimates_file.name, m.name) for m in (pair.a, pair.b)),
    )
    return remembered(key, load, lambda _: len(a.log.rows) * _BYTES_PER_ROW)


def start_refit(pair: Pair) -> None:
    """Queues the refit, or queues it again if it failed. One that is under way or done is left alone."""
    if pair.coverage.same_rows:
        raise InputError("These models cover the same rows, so they need no refit.")
    a, b = pair.results
    require_shared_rows(a.log, a.kc_model, b.kc_model)
    queue_refit(pair.a, pair.b, pair.statistical_model)


def _model(dataset: Dataset, pk: int) -> KCModel:
    if model := dataset.kc_models.filter(pk=pk).first():
        return model
    raise Http404(f"This dataset has no KC model {pk}.")


def _best_rival(ranked: list[Row], of: int | None) -> int:
    if len(ranked) < 2:
        raise InputError("A comparison needs two fitted KC models.")
    group = next((row["group"] for row in ranked if row["id"] == of), None)
    others = (row for row in ranked if row["id"] != of)
    return min(others, key=lambda row: (row["group"] != group, row["found_by_search"]))["id"]
