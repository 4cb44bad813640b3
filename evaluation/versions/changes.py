"""What changed between two versions, as the page and the API show it."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction

from evaluation.analyses import service as analyses
from evaluation.boards.service import Board, leaderboard
from evaluation.models import Analysis
from evaluation.runs.results import run_of
from evaluation.texts.service import with_step_texts
from evaluation.values.service import records, values_of
from evaluation.versions.comparing import CHANGES, ChangesSettings, predecessors
from jobs.models import Job
from registry import contents
from registry.access import version_numbered
from registry.models import Dataset, KCModel, Version
from registry.services import lock
from studentmodels import InputError
from studentmodels.models import AFM, label_of
from studentmodels.ranking.choosing import best_kc_model
from studentmodels.versions.changes import kc_changes

Row = dict[str, Any]


@dataclass(frozen=True)
class Changes:
    """Those of its parts that come from the background comparison are empty until that is done."""

    version: int
    since: int
    pending: int
    """Jobs that will add to it."""
    status: str | None
    """Of the comparison's job, if it has been asked for."""
    error: str
    notes: list[str]
    """Of the import that made the version."""
    counts: dict[str, dict[str, int]] | None
    steps_without_kc: list[Row]
    new_rows: list[Row]
    unfinished_runs: int
    """Of the earlier version, when the new rows were scored."""
    ranks: list[Row]
    kc_model: int | None
    """Whose KCs are compared, once it is fitted to both versions."""
    kcs: list[Row]


def earlier_version(dataset: Dataset, since: int | str | None = None) -> Version:
    """By default, the last one before the version that the dataset shows."""
    before = dataset.visible_versions.filter(number__lt=contents.version_of(dataset).number)
    version = version_numbered(dataset, since) if since else before.last()
    if not version or version not in before:
        raise InputError("There is no such earlier version to compare this one with.")
    return version


def changes_of(dataset: Dataset, earlier: Version, kc_model: int | None = None) -> Changes:
    """The KCs are those of `kc_model`, or else of the best one."""
    # The runs come first, since the last of them queues the comparison.
    fitting = dataset.runs.filter(job__state__in=Job.UNFINISHED).count()
    version, comparison = contents.version_of(dataset), _comparison(dataset, earlier)
    board, old = leaderboard(dataset), predecessors(version, earlier)
    models = dataset.kc_models.in_bulk()
    if kc_model and kc_model not in old:
        raise InputError(f"No KC model with the id {kc_model} is in both versions.")
    best = best_kc_model(row for row in board.kc_models if row["id"] in old)
    chosen = models.get(kc_model or (best and best["id"]) or 0)
    then = Dataset.objects.get(pk=dataset.pk).showing(earlier)
    then.role, then.is_earlier = dataset.role, True
    kcs = _moved_kcs(then, old[chosen.pk], chosen) if chosen else None
    summary = (comparison and comparison.summary) or {}
    return Changes(
        version=version.number,
        since=earlier.number,
        pending=max(fitting, board.pending) + bool(comparison and comparison.job.state in Job.UNFINISHED),
        status=comparison.job.state if comparison else None,
        error=comparison.error if comparison else "",
        notes=version.report["notes"],
        counts=summary.get("counts"),
        steps_without_kc=[
            row | {"steps": with_step_texts(dataset, row["steps"])}
            for row in _named(summary.get("steps_without_kc", []), models)
        ],
        new_rows=[
            row | {"label": label_of(row["statistical_model"])}
            for row in _named(summary.get("new_rows", []), models)
        ],
        unfinished_runs=summary.get("unfinished_runs", 0),
        ranks=_ranks(leaderboard(then), board, old),
        kc_model=chosen.pk if chosen and kcs is not None else None,
        kcs=kcs or [],
    )


@transaction.atomic
def compare_again(dataset: Dataset, earlier: Version) -> None:
    """Queues the comparison, unless it is under way. The newest one counts."""
    locked, comparison = lock(dataset.pk), _comparison(dataset, earlier)
    if not comparison or comparison.job.state not in Job.UNFINISHED:
        locked.showing(contents.version_of(dataset))
        analyses.queue_analysis(locked, ChangesSettings(since=earlier.number))


def _comparison(dataset: Dataset, earlier: Version) -> Analysis | None:
    return analyses.analyses_of(dataset, CHANGES.name).filter(settings__since=earlier.number).first()


def _named(rows: list[Row], models: dict[int, KCModel]) -> list[Row]:
    """Without the rows of KC models that have since been deleted."""
    names: dict[int | None, str | None] = {None: None} | {pk: model.name for pk, model in models.items()}
    return [row | {"name": names[row["kc_model"]]} for row in rows if row["kc_model"] in names]


def _ranks(before: Board, after: Board, old: dict[int, KCModel]) -> list[Row]:
    old_rows = {row["id"]: row for row in before.kc_models}
    return [
        {"kc_model": row["id"], "name": row["name"]}
        | {
            f"{field}_{when}": each.get(field)
            for when, each in (
                ("before", old_rows.get(row["id"] in old and old[row["id"]].pk, {})),
                ("after", row),
            )
            for field in ("group", "rank", "delta_aic")
        }
        for row in after.kc_models
    ]


def _moved_kcs(then: Dataset, before: KCModel, after: KCModel) -> list[Row] | None:
    before.dataset = then
    if not all((run := run_of(model)) and run.finished_at for model in (before, after)):
        return None
    return records(kc_changes(values_of(before, AFM.name), values_of(after, AFM.name)))
