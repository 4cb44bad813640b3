"""The terms of the mixed models, as columns over a design's rows."""

import numpy as np
from scipy.sparse import csr_array

from studentmodels.fitting.design import Design
from studentmodels.models.logistic.family import FOLD_KC_RIDGE
from studentmodels.models.mixed.regression import Floats, Term
from studentmodels.support.grouping import Integers

_FAINT_RIDGE = 1e-6  # Keeps an overall effect finite where all outcomes are alike.


def mean_opportunities(data: Design) -> Floats:
    """T̄: for each row, the mean over its KCs of the student's earlier opportunities."""

    def average() -> Floats:
        starts = data.entry_starts.astype(np.int64)
        return np.add.reduceat(data.data.counts, starts[:-1], dtype=np.float64) / np.diff(starts)

    return data.derived("mean opportunities", average)


def practice_unit(data: Design) -> float:
    """Slopes are fitted per this many opportunities, which gives them about the size of intercepts."""
    return data.derived(
        "practice unit", lambda: max(float(np.sqrt(np.mean(mean_opportunities(data) ** 2))), 1)
    )


def rasch_terms(data: Design) -> list[Term]:
    return [_students(data, slopes=False), _steps(data), _overall(data, slopes=False)]


def afm_steps_terms(data: Design) -> list[Term]:
    return [_students(data, slopes=False), _steps(data), _kcs(data, random=False)]


def iafm_terms(data: Design, condition: Integers | None = None) -> list[Term]:
    """With each row's `condition`, every condition has an overall intercept and slope of its own."""
    return [_students(data, slopes=True), _kcs(data, random=True), _overall(data, True, condition)]


def _students(data: Design, slopes: bool) -> Term:
    return Term("students", *_grouped(data, data.student, len(data.log.students), slopes))


def _steps(data: Design) -> Term:
    return Term("steps", *_grouped(data, data.step, len(data.log.steps), False))


def _overall(data: Design, slopes: bool, group: Integers | None = None) -> Term:
    group = np.zeros(len(data), np.int32) if group is None else group
    columns, width = _grouped(data, group, int(group.max()) + 1, slopes)
    return Term("overall", columns, width, np.full(width, _FAINT_RIDGE))


def _kcs(data: Design, random: bool) -> Term:
    counts, unit = data.opportunities, practice_unit(data)
    columns = _with_slopes(counts.indptr, counts.indices, counts.shape[1], counts.data / unit)
    return Term("kcs", columns, 2, None if random else FOLD_KC_RIDGE / np.array([1, unit**2]))


def _grouped(data: Design, group: Integers, groups: int, slopes: bool) -> tuple[csr_array, int]:
    starts = np.arange(len(data) + 1, dtype=np.int32)
    if slopes:
        return _with_slopes(starts, group, groups, mean_opportunities(data) / practice_unit(data)), 2
    return csr_array((np.ones(len(data)), group, starts), (len(data), groups)), 1


def _with_slopes(starts: Integers, group: Integers, groups: int, practice: Floats) -> csr_array:
    values = np.column_stack([np.ones(len(group)), practice]).ravel()
    columns = np.column_stack([2 * group, 2 * group + 1]).ravel()
    return csr_array((values, columns, 2 * starts), (len(starts) - 1, 2 * groups))
