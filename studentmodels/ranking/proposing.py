"""Proposes KC models from the steps' texts, in a way that leaves their figures earned.

The best of many groupings owes part of its lead to luck. So the usual granularities are proposed, whatever
their figures, and another takes a place only when it beats them all by more than luck could.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import single_kc_model
from studentmodels.data.log import Log
from studentmodels.data.texts import EMBEDDING, has_texts
from studentmodels.errors import InputError
from studentmodels.fitting.folds import check_seed
from studentmodels.fitting.schemes import UNSEEN_STEPS
from studentmodels.fitting.scoring import UnitErrors
from studentmodels.ranking.uncertainty import FEWEST_UNITS, SIGNIFICANCE, paired_differences
from studentmodels.runs.evaluation import evaluate
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.wording import quoted
from studentmodels.text.steps import every_grouping, has_embeddings

_SHARE_OF_GROUPING = 0.2
_NO_TRANSFER = (
    "No grouping predicts unseen steps clearly better than Single-KC, so these are only a start for editing."
)
_ALL_ALIKE = "The steps' texts are all the same, or differ only in numbers, so there is nothing to group by."
_NO_TEXTS = (
    "The steps have no text, and their names differ only in numbers, so there is nothing to group by. "
    "Add the questions' text, and propose again."
)
_UNTESTED = "This log has too few steps or outcomes to test the groupings on unseen steps."
_SOME_EMBEDDINGS = "Some steps have no embedding, so all were grouped by their words."


@dataclass(frozen=True)
class Tried:
    """One granularity, with AFM's figures."""

    name: str
    kcs: int
    aic: float | None
    bic: float | None
    rmse_item: float | None
    proposed: bool
    beats_single_kc: bool = False
    """Whether it wins on unseen steps, by more than luck could give any of the groupings tried."""


@dataclass(frozen=True)
class Proposal:
    models: tuple[KCModel, ...]
    """The best on unseen steps first."""
    tried: tuple[Tried, ...]
    """From coarse to fine."""
    note: str = ""
    """What a reader should know of these models, if anything."""


class _Scored(NamedTuple):
    aic: float | None
    bic: float | None
    rmse: float | None
    errors: UnitErrors | None


def propose_kc_models(
    log: Log, most: int = 3, *, seed: int = 0, progress: Progress = ignore_progress
) -> Proposal:
    """Groups the steps by their texts at several granularities, and keeps up to `most` of the groupings."""
    if isinstance(most, bool) or not isinstance(most, Integral) or most < 1:
        raise InputError("The number of models to propose must be a whole number, and at least 1.")
    check_seed(seed)
    by_text, with_hierarchy = every_grouping(log, lambda: progress(0.0))
    groupings = [*by_text[:2], *with_hierarchy[:1], *by_text[2:], *with_hierarchy[1:]]
    if not groupings:
        raise InputError(_ALL_ALIKE if has_texts(log.steps) else _NO_TEXTS)
    single = single_kc_model(log.steps)
    scored = _score(log, [single, *groupings], seed, progress)

    def best_first(models: list[KCModel]) -> list[KCModel]:
        return sorted(models, key=lambda model: scored[model].rmse or 0)

    usual, others = groupings[:most], groupings[most:]
    transferring = _clearly_better(groupings, single, scored, seed)
    better = _clearly_better(others, best_first(usual)[0], scored, seed)
    promoted = best_first([model for model in better if model in transferring])[:1]
    proposed = best_first([*promoted, *usual][:most])
    notes = [_SOME_EMBEDDINGS] if EMBEDDING in log.steps.column_names and not has_embeddings(log) else []
    if not transferring:
        is_tested = scored[single].errors and len(log.steps) >= FEWEST_UNITS
        notes.append(_NO_TRANSFER if is_tested else _UNTESTED)
    elif promoted:
        notes.append(
            f"{quoted(promoted[0].name)} is proposed since it clearly beats the usual granularities."
        )
    elif best_first(groupings)[0] not in proposed:
        notes.append("These are the usual granularities. Another has a lower RMSE, but that may be luck.")
    tried = (
        Tried(model.name, len(model.kcs), *scored[model][:3], model in proposed, model in transferring)
        for model in sorted(groupings, key=lambda model: len(model.kcs))
    )
    return Proposal(tuple(proposed), tuple(tried), " ".join(notes))


def _score(log: Log, models: list[KCModel], seed: int, progress: Progress) -> dict[KCModel, _Scored]:
    scored: dict[KCModel, _Scored] = {}

    def report(share: float) -> None:
        progress(1 - (1 - _SHARE_OF_GROUPING) * (1 - (len(scored) + share) / len(models)))

    for model in models:
        result = evaluate(log, model, schemes=[UNSEEN_STEPS.name], seed=seed, progress=report)
        errors = None if result.design.has_one_outcome else result.resampled_errors(UNSEEN_STEPS.name)
        scored[model] = _Scored(result.aic, result.bic, result.as_row()["rmse_item"], errors)
    return scored


def _clearly_better(
    models: list[KCModel], rival: KCModel, scored: dict[KCModel, _Scored], seed: int
) -> list[KCModel]:
    """On unseen steps, after Bonferroni's correction for the number of `models`."""
    known = {model: errors.squared_errors for model in models if (errors := scored[model].errors)}
    if not known or not (baseline := scored[rival].errors):
        return []
    gaps = paired_differences(list(known.values()), *baseline, seed=seed)
    return [
        model
        for model, gap in zip(known, gaps, strict=True)
        if gap and gap.estimate < 0 and gap.p_value * len(models) <= SIGNIFICANCE
    ]
