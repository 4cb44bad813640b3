"""Proposes KC models from the steps' texts."""

from dataclasses import dataclass

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.runs.evaluation import evaluate
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.text.steps import text_groupings


@dataclass(frozen=True)
class Tried:
    """One granularity, with AFM's figures."""

    name: str
    kcs: int
    aic: float | None
    bic: float | None
    rmse_item: float | None
    proposed: bool


@dataclass(frozen=True)
class Proposal:
    models: tuple[KCModel, ...]
    """The best first."""
    tried: tuple[Tried, ...]
    """From coarse to fine."""
    note: str = ""
    """What a reader should know of these models, if anything."""


def propose_kc_models(
    log: Log, most: int = 3, *, seed: int = 0, progress: Progress = ignore_progress
) -> Proposal:
    """Groups the steps by their texts at several granularities, and keeps up to `most` of the groupings."""
    groupings = text_groupings(log)
    if not groupings:
        raise InputError("The steps all have the same text, so there is nothing to group them by.")
    rows = []
    for done, model in enumerate(groupings):
        progress(done / len(groupings))
        rows.append(evaluate(log, model, schemes=["item"], seed=seed).as_row())
    best = sorted(range(len(rows)), key=lambda place: rows[place]["rmse_item"] or 1)[:most]
    tried = (
        Tried(row["name"], row["kcs"], row["aic"], row["bic"], row["rmse_item"], place in best)
        for place, row in enumerate(rows)
    )
    progress(1.0)
    return Proposal(tuple(groupings[place] for place in best), tuple(tried))
