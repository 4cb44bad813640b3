"""Whether the metrics agree on KC models, after Stamper, Koedinger and McLaughlin (2013)."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.figures import EXTERNAL
from studentmodels.fitting.metrics import spearman_matrix
from studentmodels.models import AFM
from studentmodels.ranking.leaderboard import COLUMNS, RMSE_FIELDS, Row, rank_models

CRITERIA = ("aic", "bic")
"""The two criteria whose preferred models the study compares."""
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
    spearman: float | None
    pearson: float | None
    same_pick: bool | None
    """Whether some model is the best by both. None if one of them has no two figures to rank."""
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
    """Whether AIC and BIC pick the same model."""
    pairs: list[Pair]

    @property
    def picks(self) -> dict[str, Pick]:
        """The model that each criterion prefers, by the criterion's name."""
        return {"aic": self.aic_pick, "bic": self.bic_pick}

    def pair(self, a: str, b: str) -> Pair:
        """`a` comes before `b` in `METRICS`."""
        return self.pairs[PAIRS.index((a, b))]


def metric_agreement(listing: Iterable[Row]) -> list[GroupAgreement]:
    """The agreement within each group that is large enough.

    `listing` has one dataset's rows from `evaluate_models` or `rank_models`.

    Only rows with an earned AIC count, and of several student models only AFM's, or else the first's.
    """
    groups = defaultdict(list)
    studied = list(filter(_is_studied, listing))
    kinds = [row.get("statistical_model", AFM.name) for row in studied]
    chosen = AFM.name if AFM.name in kinds or not kinds else kinds[0]
    for row in (row for row, kind in zip(studied, kinds, strict=True) if kind == chosen):
        groups[row["group"]].append(row)
    return [_group_agreement(number, rows) for number, rows in groups.items() if len(rows) >= FEWEST_MODELS]


def agreement_table(groups: Iterable[GroupAgreement]) -> list[Row]:
    """The paper's table, as rows for a data frame: each group's size, correlations and picks."""
    return [_table_row(group) for group in groups]


def _table_row(group: GroupAgreement) -> Row:
    row: Row = {
        "group": group.group,
        "students": group.students,
        "models": len(group.models),
        "observations": group.observations,
    }
    for figure, criterion, rmse in product(("spearman", "pearson"), CRITERIA, RMSE_FIELDS):
        row[f"{figure}_{criterion}_{rmse}"] = getattr(group.pair(criterion, rmse), figure)
    for criterion, pick in group.picks.items():
        row |= {f"{criterion}_pick_{field}": value for field, value in asdict(pick).items()}
    return row | {"same_pick": group.same_pick}


def _is_studied(row: Row) -> bool:
    return (
        row.get("statistical_model") != EXTERNAL
        and row["aic"] is not None
        and not row.get("found_by_search")
        and row["observations"] > TOO_FEW_OBSERVATIONS
        and not row.get("one_outcome")
    )


def _group_agreement(number: int, studied: list[Row]) -> GroupAgreement:
    # Ranked afresh, since a row that was left out may have been the best.
    rows: list[Row] = [row | {"group": number} for row in rank_models(studied)]
    return GroupAgreement(
        number,
        rows[0]["students"],
        rows[0]["observations"],
        rows,
        _pick(rows, "aic"),
        _pick(rows, "bic"),
        bool(_same_pick(rows, "aic", "bic")),
        _pairs(rows),
    )


def _pick(rows: list[Row], criterion: str) -> Pick:
    tied = [row for row in rows if criterion in row["best"]]
    row = min(tied, key=lambda row: (-len(row["best"]), row["name"]))
    also_best = [metric for metric in RMSE_FIELDS if any(metric in each["best"] for each in tied)]
    return Pick(row["name"], row["kcs"], row["parameters"], also_best)


def _same_pick(rows: list[Row], a: str, b: str) -> bool | None:
    if any(sum(row[metric] is not None for row in rows) < 2 for metric in (a, b)):
        return None
    # A metric with no best model, because a guess leads, supports no pick. Leaving such groups out
    # would drop the very cases in which the other metric's pick failed.
    return any(a in row["best"] and b in row["best"] for row in rows)


def _pairs(rows: list[Row]) -> list[Pair]:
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
        spearman, pearson = (None, None) if note else (found.spearman[i][j], found.pearson[i][j])
        if not note and found.models < len(rows):
            note = f"Over the {found.models} of {len(rows)} models that have both figures."
        pairs.append(Pair(a, b, found.models, spearman, pearson, _same_pick(rows, a, b), note))
    return pairs


class _Correlations:
    """The correlations between all pairs of metrics, from their values by metric and model."""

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
