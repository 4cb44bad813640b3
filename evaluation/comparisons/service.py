"""Comparing two KC models of a dataset, and refitting them where they cover different rows."""

from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models.fields.files import FieldFile
from django.http import Http404

import studentmodels
from evaluation.boards import service as boards
from evaluation.costs import cost_of_rows
from evaluation.models import FIGURES, SharedRefit
from evaluation.runs.results import finished_result, load_result, require_students, shown_result
from jobs import queue
from jobs.attempts import Attempt, job_task, spare_threads
from jobs.files import storing
from jobs.models import Job
from registry import contents
from registry import services as registry
from registry.memory import remembered
from registry.models import Dataset, KCModel
from studentmodels import InputError
from studentmodels.comparison.pair import Comparison
from studentmodels.comparison.rows import Coverage, coverage, on_shared_rows, require_shared_rows
from studentmodels.fitting.estimates import load_estimates, write_estimates
from studentmodels.ranking.leaderboard import Row

_BYTES_PER_ROW = 150  # Two designs, with their predictions and curves.


@dataclass(frozen=True)
class Pair:
    STATUSES = ("ready", "different_rows", "refitting", "refit_failed", "no_shared_rows")

    a: KCModel
    b: KCModel
    coverage: Coverage
    refit: SharedRefit | None

    @property
    def status(self) -> str:
        if self.coverage.same_rows or (self.refit and self.refit.figures):
            return "ready"
        if self.refit:
            return "refit_failed" if self.refit.job.state in Job.STOPPED else "refitting"
        return "different_rows" if self.coverage.shared else "no_shared_rows"


def find_pair(dataset: Dataset, a: int | None = None, b: int | None = None) -> Pair:
    """A model that is not named is the best other one, if possible of those that cover the same rows."""
    if a is None or b is None:
        ranked = boards.leaderboard(dataset).kc_models
        a = _best_rival(ranked, b) if a is None else a
        b = _best_rival(ranked, a) if b is None else b
    model_a, model_b = _model(dataset, a), _model(dataset, b)
    if a == b:
        raise InputError("Choose two different KC models.")
    for model in (model_a, model_b):
        shown_result(model)
    result_a, result_b = load_result(model_a), load_result(model_b)
    refits = dataset.sharedrefit_set.filter(first=min(a, b), second=max(a, b)).select_related("job")
    return Pair(model_a, model_b, coverage(result_a.log, result_a.model, result_b.model), refits.first())


def comparison_of(pair: Pair) -> Comparison:
    """Raises `InputError` unless the pair is ready."""
    a, b = load_result(pair.a), load_result(pair.b)
    if pair.status != "ready":
        require_shared_rows(a.log, a.model, b.model)
        raise InputError("These models cover different rows. Refit them on the rows that they share first.")

    fewest = pair.a.dataset.fewest_students
    if pair.refit and pair.refit.figures:
        require_students(pair.a.dataset, pair.refit.figures[0]["students"], "These models share")

    def load() -> Comparison:
        fits = _refitted(pair, pair.refit, a, b) if pair.refit else (a, b)
        return Comparison(*fits, pair.coverage, fewest)

    key = (
        "comparison",
        fewest,
        *((finished_result(m).estimates_file.name, m.name) for m in (pair.a, pair.b)),
    )
    return remembered(key, load, lambda _: len(a.log.rows) * _BYTES_PER_ROW)


def start_refit(pair: Pair) -> None:
    """Queues the refit, or queues it again if it failed. One that is under way or done is left alone."""
    if pair.coverage.same_rows:
        raise InputError("These models cover the same rows, so they need no refit.")
    a, b = load_result(pair.a), load_result(pair.b)
    require_shared_rows(a.log, a.model, b.model)
    first, second = sorted([pair.a.pk, pair.b.pk])
    with transaction.atomic():
        dataset = registry.lock(pair.a.dataset_id)
        if dataset.kc_models.filter(pk__in=[first, second]).count() < 2:
            raise InputError("One of these KC models has been deleted.")
        if refit := SharedRefit.objects.filter(first=first, second=second).first():
            queue.retry(Job.objects.filter(pk=refit.job_id))
        else:
            (job,) = queue.submit(refit_on_shared_rows, [cost_of_rows(dataset.rows)])
            SharedRefit.objects.create(dataset=dataset, job=job, first_id=first, second_id=second)


@job_task("refit_on_shared_rows")
def refit_on_shared_rows(attempt: Attempt) -> None:
    refit = SharedRefit.objects.select_related("dataset", "first", "second").get(job=attempt.job_id)
    log = contents.shared_log(refit.dataset)
    models = on_shared_rows(log, contents.load_kc_model(refit.first), contents.load_kc_model(refit.second))

    def report(done: int, share: float) -> None:
        attempt.report((done + share) / len(models))

    results = [
        studentmodels.evaluate(log, model, threads=spare_threads(), progress=partial(report, done))
        for done, model in enumerate(models)
    ]
    with storing([partial(write_estimates, result.estimates) for result in results], attempt) as files:
        SharedRefit.objects.filter(pk=refit.pk).update(
            figures=[{field: getattr(result, field) for field in FIGURES} for result in results],
            first_estimates_file=files[0],
            second_estimates_file=files[1],
        )


def _refitted(
    pair: Pair, refit: SharedRefit, a: studentmodels.Result, b: studentmodels.Result
) -> tuple[studentmodels.Result, studentmodels.Result]:
    files: list[FieldFile] = [refit.first_estimates_file, refit.second_estimates_file]

    def load(model: studentmodels.KCModel, place: int) -> studentmodels.Result:
        assert refit.figures is not None
        with contents.open_stored(files[place]) as file:
            estimates = load_estimates(file)
        return studentmodels.Result(
            name=model.name,
            found_by_search=model.found_by_search,
            log=a.log,
            model=model,
            estimates=estimates,
            coefficients=estimates.parameters,
            **refit.figures[place],
        )

    model_a, model_b = on_shared_rows(a.log, a.model, b.model)
    place_of_a = int(pair.a.pk == refit.second_id)
    return load(model_a, place_of_a), load(model_b, 1 - place_of_a)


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
