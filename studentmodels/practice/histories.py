"""A history is one student's answers on one KC, in order, with the estimate of mastery before each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.curves.entries import entries_of, measure_columns
from studentmodels.runs.full_fit import FullFit
from studentmodels.support.grouping import run_starts, sort_rows

NEVER = 2**30
"""In place of an opportunity, where something did not happen."""


@dataclass(frozen=True, eq=False)
class Histories:
    """By student and then KC. An answer to a step with several KCs is in the history of each."""

    student: NDArray[np.int32]
    kc: NDArray[np.int32]
    starts: NDArray[np.int64]
    """Where each history begins in the arrays by answer."""
    lengths: NDArray[np.int64]
    latest: NDArray[np.float64]
    """The last estimate: after the last answer for a model that traces knowledge, and else before it."""

    opportunity: NDArray[np.int32]
    """By answer, as are the rest. It starts at 1."""
    correct: NDArray[np.bool_]
    estimate: NDArray[np.float64]
    seconds: NDArray[np.float64]
    """NaN where the log has no duration."""

    def total(self, by_answer: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(by_answer, self.starts, dtype=np.result_type(by_answer, np.int64))

    def first(self, happens: NDArray[np.bool_]) -> NDArray[np.int32]:
        """Each history's first opportunity at which it does, or `NEVER`."""
        return np.minimum.reduceat(np.where(happens, self.opportunity, NEVER), self.starts)


def traces_knowledge(fit: FullFit) -> bool:
    return hasattr(fit.fitted, "knowledge")


def histories_of(fit: FullFit) -> Histories:
    entries = entries_of(fit)
    student = fit.design.student[entries.row]
    order = sort_rows(np.arange(len(student), dtype=np.int32), student, entries.kc.astype(np.int32))
    student, kc = student[order], entries.kc[order]
    starts = np.flatnonzero(run_starts(student, kc))
    lengths = np.diff(starts, append=len(order))
    if knowledge := getattr(fit.fitted, "knowledge", None):
        before, after = knowledge(fit.design)
    else:
        before = after = fit.predicted[entries.row]
    seconds = entries.values("duration") if measure_columns(fit.log, "duration") else None
    return Histories(
        student=student[starts],
        kc=kc[starts],
        starts=starts,
        lengths=lengths,
        latest=after[order[starts + lengths - 1]],
        opportunity=entries.earlier[order] + 1,
        correct=~entries.errors()[order],
        estimate=before[order],
        seconds=np.full(len(order), np.nan) if seconds is None else seconds[order],
    )
