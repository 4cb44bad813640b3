"""The analysis that compares a version's rows with an earlier one's, and scores the old fits on the new."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.urls import reverse

from evaluation.analyses.kinds import Kind
from evaluation.analyses.running import Outcome, Running
from evaluation.analyses.service import queue_analysis
from evaluation.costs import cost_of_rows
from evaluation.models import Run
from evaluation.runs.results import load_run
from jobs.models import Job
from registry import contents
from registry.models import Dataset, KCModel, Version
from studentmodels import InputError, Log, Result
from studentmodels.models import AFM, STEP_AVERAGE, STUDENT_MODELS
from studentmodels.versions.changes import log_changes, new_steps_without_kc
from studentmodels.versions.scoring import score_on_new_rows

MOST_STEPS_NAMED = 50
_OF_EVERY_UPLOAD = (AFM.name, STEP_AVERAGE.name)


@dataclass(frozen=True)
class ChangesSettings:
    since: int
    """The earlier version's number."""


def predecessors(later: Version, earlier: Version) -> dict[int, KCModel]:
    """By the id of each of the later version's KC models, what it was in the earlier: by descent, or name."""
    between = KCModel.objects.filter(dataset=later.dataset_id, version__gte=earlier.pk, version__lte=later.pk)
    before = dict(between.values_list("pk", "carried_from"))
    old = earlier.kc_models.in_bulk()
    by_name, found = {model.name: model for model in old.values()}, {}
    for pk, name in later.kc_models.values_list("pk", "name"):
        ancestor = pk
        while before.get(ancestor):
            ancestor = before[ancestor]
        if model := old.get(ancestor) or by_name.get(name):
            found[pk] = model
    return found


def compare_once_ranked(dataset: Dataset, run: Run, **_: Any) -> None:
    """On `run_finished`: queues a new version's comparison, but not before its leaderboard is whole."""
    number, usual = run.version.number, dataset.runs.filter(statistical_model__in=_OF_EVERY_UPLOAD)
    if number == 1 or usual.filter(job__state__in=Job.UNFINISHED).exclude(pk=run.pk).exists():
        return
    before = dataset.versions.filter(number__lt=number).order_by("number").last()
    if before and not dataset.analyses.filter(kind=CHANGES.name).exists():
        queue_analysis(dataset, ChangesSettings(since=before.number))


def compare_versions(running: Running, settings: ChangesSettings) -> Outcome:
    version = running.analysis.version
    if not (earlier := version.dataset.versions.filter(number=settings.since).first()):
        raise InputError(f"Version {settings.since} has been deleted.")
    stored = {str(model.pk): model for model in version.kc_models.all()}  # By id, as names may change.
    models = {key: replace(contents.load_kc_model(model), name=key) for key, model in stored.items()}
    before, after = contents.shared_log(earlier, None), contents.shared_log(version, None)
    after = replace(after, kc_models=models)
    successors = {old.pk: new for new, old in predecessors(version, earlier).items()}
    runs = earlier.runs.filter(statistical_model__in=STUDENT_MODELS).select_related("kc_model", "version")
    finished = _to_score(list(runs.finished()), successors)

    def results() -> Iterator[Result]:
        for done, each in enumerate(finished):
            running.report(done / len(finished))
            result = load_run(each)
            model = result.model and replace(result.model, name=str(successors[each.kc_model_id or 0]))
            yield replace(result, design=replace(result.design, log=before, model=model))

    scores = score_on_new_rows(results(), after)
    for row in scores:
        key = row.pop("name")
        row["kc_model"] = key and int(key)
    return Outcome(
        {
            "counts": log_changes(before, after),
            "steps_without_kc": _steps_without_kc(before, after),
            "new_rows": scores,
            "unfinished_runs": runs.filter(finished_at=None).count(),
        }
    )


def _to_score(runs: list[Run], successors: dict[int, int]) -> list[Run]:
    """Of a student model's runs without KCs, only the one that learned from the most rows."""
    fewest_first = sorted(runs, key=lambda each: each.observations or 0)
    without_kcs = {each.statistical_model: each for each in fewest_first if not each.kc_model_id}
    return [each for each in runs if each.kc_model_id in successors] + list(without_kcs.values())


def _steps_without_kc(before: Log, after: Log) -> list[dict[str, Any]]:
    return [
        {
            "kc_model": int(key),
            "count": len(steps),
            "steps": after.step_names(steps[:MOST_STEPS_NAMED]).to_pylist(),
        }
        for key, steps in new_steps_without_kc(before, after).items()
    ]


CHANGES = Kind(
    "changes",
    "comparison of versions",
    ChangesSettings,
    compare_versions,
    page=lambda changes: (
        f"{reverse('dataset-changes', args=[changes.dataset_id])}?since={changes.settings['since']}"
    ),
    cost=lambda dataset: cost_of_rows(dataset.rows) * dataset.runs.count() / 5,
)
