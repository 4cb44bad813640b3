"""Whether the metrics agree on KC models, after Stamper, Koedinger and McLaughlin (2013)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.figures import ONE_OUTCOME
from studentmodels.fitting.metrics import spearman_matrix
from studentmodels.ranking.leaderboard import COLUMNS, RMSE_FIELDS, Row

METRICS = ("aic", "aicc", "bic", *RMSE_FIELDS)
PAIRS = tuple(combinations(METRICS, 2))
FEWEST_MODELS = 3
TOO_FEW_OBSERVATIONS = 800

_TIES = np.array([COLUMNS[metric].tie for metric in METRICS])
_PLACES = tuple(combinations(range(len(METRICS)), 2))


@dataclass(frozen=True)
class Pair:
    """Two metrics over the models of one group that have both."""

    a: str
    b: str
    models: int
    pearson: float | None
    spearman: float | None
    same_pick: bool | None
    """Whether some model is the best by both. None if one of them has no figure at all."""
    note: str
    """Why the correlations are absent, or leave models out."""


@dataclass(frozen=True)
class Pick:
    """The model that a criterion prefers."""

    name: str
    kcs: int
    parameters: int
    also_best: list[str]
    """The RMSEs in which it, or a model tied with it, leads too."""


@dataclass(frozen=True)
class GroupAgreement:
    group: int
    students: int
    observations: int
    models: list[Row]
    aic_pick: Pick
    bic_pick: Pick
    same_pick: bool
    """Of AIC and BIC."""
    pairs: list[Pair]


@dataclass(frozen=True)
class AveragePair:
    """Two metrics over many groups, each of which counts once."""

    a: str
    b: str
    pearson: float | None
    spearman: float | None
    groups_correlated: int
    same_pick: float | None
    """The share of `groups_picking` in which they pick the same model."""
    groups_picking: int


def metric_agreement(listing: Iterable[Row]) -> list[GroupAgreement]:
    """Of each group that is large enough, from one dataset's `evaluate_models` or `rank_models` rows."""
    groups = defaultdict(list)
    for row in listing:
        if row["observations"] > TOO_FEW_OBSERVATIONS and ONE_OUTCOME not in row.get("notes", {}).values():
            groups[row["group"]].append(row)
    return [_group_agreement(rows) for rows in groups.values() if len(rows) >= FEWEST_MODELS]


def average_agreement(groups: Sequence[GroupAgreement]) -> list[AveragePair]:
    """Each pair's means over the groups that have the figure."""
    averages = []
    for place, (a, b) in enumerate(PAIRS):
        pairs = [group.pairs[place] for group in groups]
        pearson = [pair.pearson for pair in pairs if pair.pearson is not None]
        spearman = [pair.spearman for pair in pairs if pair.spearman is not None]
        picks = [pair.same_pick for pair in pairs if pair.same_pick is not None]
        averages.append(
            AveragePair(a, b, _mean(pearson), _mean(spearman), len(pearson), _mean(picks), len(picks))
        )
    return averages


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _group_agreement(rows: list[Row]) -> GroupAgreement:
    leaders = {metric: [row for row in rows if metric in row["best"]] for metric in METRICS}
    first = rows[0]
    return GroupAgreement(
        first["group"],
        first["students"],
        first["observations"],
        rows,
        _pick(leaders["aic"]),
        _pick(leaders["bic"]),
        bool(_same_pick(leaders, "aic", "bic")),
        _pairs(rows, leaders),
    )


def _pick(tied: list[Row]) -> Pick:
    row = min(tied, key=lambda row: (-len(row["best"]), row["name"]))
    also_best = [metric for metric in RMSE_FIELDS if any(metric in each["best"] for each in tied)]
    return Pick(row["name"], row["kcs"], row["parameters"], also_best)


def _same_pick(leaders: dict[str, list[Row]], a: str, b: str) -> bool | None:
    return any(b in row["best"] for row in leaders[a]) if leaders[a] and leaders[b] else None


def _pairs(rows: list[Row], leaders: dict[str, list[Row]]) -> list[Pair]:
    values = np.array([[row[metric] for row in rows] for metric in METRICS], np.float64)
    present = ~np.isnan(values)
    by_models: dict[bytes, _Correlations] = {}  # Most pairs have the same models, and share the work.
    pairs = []
    for (a, b), (i, j) in zip(PAIRS, _PLACES, strict=True):
        both = present[i] & present[j]
        if (key := both.tobytes()) not in by_models:
            by_models[key] = _Correlations(values[:, both])
        found = by_models[key]
        note = found.why_absent(i, j)
        pearson, spearman = (None, None) if note else (found.pearson[i][j], found.spearman[i][j])
        if not note and found.models < len(rows):
            note = f"Over the {found.models} of {len(rows)} models that have both figures."
        pairs.append(Pair(a, b, found.models, pearson, spearman, _same_pick(leaders, a, b), note))
    return pairs


class _Correlations:
    """Between all metrics, from their values by metric and model."""

    def __init__(self, values: NDArray[np.float64]) -> None:
        self.models = values.shape[1]
        if self.models >= FEWEST_MODELS:
            self.constant = (np.ptp(values, axis=1) <= _TIES).tolist()
            with np.errstate(invalid="ignore", divide="ignore"):
                self.pearson: Any = np.corrcoef(values).tolist()
                self.spearman: Any = spearman_matrix(values).tolist()

    def why_absent(self, *metrics: int) -> str:
        if self.models < FEWEST_MODELS:
            return f"Fewer than {FEWEST_MODELS} models have both figures."
        for metric in metrics:
            if self.constant[metric]:
                return f"“{COLUMNS[METRICS[metric]].label}” is the same for every model."
        return ""
