"""Scores fits to one version of a log on the rows that came later, which none of them could have seen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Log, Outcome
from studentmodels.fitting.contract import Mask
from studentmodels.fitting.design import Design, build_design
from studentmodels.fitting.metrics import auc
from studentmodels.fitting.tables import by_name, by_position
from studentmodels.ranking.uncertainty import SIGNIFICANCE, holm, paired_differences
from studentmodels.runs.result import Result
from studentmodels.versions.appending import new_rows

Row = dict[str, Any]
_NO_GAP = dict.fromkeys(("gap", "gap_low", "gap_high", "told_apart"))


class _Scored(NamedTuple):
    row: Row
    squared_errors: NDArray[np.float64]
    """Summed by student."""


def score_on_new_rows(results: Iterable[Result], later: Log) -> list[Row]:
    """A row for each result of the earlier log, best first within each group of the same new rows.

    Each student's answers are predicted in order, as under `next_answer`. A result's KC model is taken from
    `later` by its name. A result without one is scored in every group.
    """
    is_new: Mask | None = None
    groups: dict[bytes, list[_Scored]] = defaultdict(list)
    without_kcs: list[tuple[Row, NDArray[np.float64]]] = []
    for result in results:
        if is_new is None:
            is_new = new_rows(result.log, later)
        model = later.kc_model(result.model.name) if result.model else None
        tested = is_new & (later.covered_by(model) if model else later.graded())
        if not tested.any():
            continue
        about, chances = _about(result), _chances(result, build_design(later, model), tested)
        if model:
            groups[np.packbits(tested).tobytes()].append(_scored(about, chances, later, tested))
        else:
            without_kcs.append((about, chances))
    if without_kcs and not groups:
        groups[np.packbits(tested).tobytes()] = []

    rows: list[Row] = []
    masks = {key: np.unpackbits(np.frombuffer(key, np.uint8), count=len(later.rows)) > 0 for key in groups}
    for number, key in enumerate(sorted(groups, key=lambda key: -np.count_nonzero(masks[key])), 1):
        scored = groups[key] + [_scored(*each, later, masks[key]) for each in without_kcs]
        observations = np.bincount(later.column("student")[masks[key]])
        rows += [{"group": number} | row for row in _ranked(scored, observations)]
    return rows


def _about(result: Result) -> Row:
    return {
        "name": result.model.name if result.model else None,
        "statistical_model": result.student_model.name,
        "earlier_rmse": result.rmse_next_answer,
    }


def _chances(result: Result, design: Design, tested: Mask) -> NDArray[np.float64]:
    """By row of the log. They are known for the students who have a tested row."""
    tables = by_name(result.fitted.tables(), result.design)
    fitted = result.student_model.load(by_position(tables, design))
    is_active = np.bincount(design.student, tested[design.rows]) > 0
    rows = np.flatnonzero(is_active[design.student]).astype(np.uint32)
    chances = np.full(len(tested), np.nan)
    chances[design.rows[rows]] = fitted.predict(design, rows, True)
    return chances


def _scored(about: Row, chances: NDArray[np.float64], log: Log, tested: Mask) -> _Scored:
    predicted, correct = chances[tested], log.column("outcome")[tested] == Outcome.CORRECT.value
    errors = np.bincount(log.column("student")[tested], (predicted - correct) ** 2).astype(np.float64)
    area = auc(predicted, correct.view(np.uint8))
    figures = {
        "observations": len(predicted),
        "rmse": float(np.sqrt(errors.sum() / len(predicted))),
        "auc": None if np.isnan(area) else area,
    }
    return _Scored(about | figures, errors)


def _ranked(scored: list[_Scored], observations: NDArray[np.int64]) -> Iterator[Row]:
    best, *others = sorted(scored, key=lambda each: each.row["rmse"])
    gaps = paired_differences([each.squared_errors for each in others], best.squared_errors, observations)
    adjusted = iter(holm([gap.p_value for gap in gaps if gap]))
    yield best.row | _NO_GAP
    for each, gap in zip(others, gaps, strict=True):
        figures = gap and (gap.estimate, gap.low, gap.high, next(adjusted) <= SIGNIFICANCE)
        yield each.row | (dict(zip(_NO_GAP, figures, strict=True)) if figures else _NO_GAP)
