"""Steps that are harder or easier than their KCs predict."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import betaincinv

from studentmodels.data.kc_model import KC_SEPARATOR
from studentmodels.data.small_groups import students_in
from studentmodels.practice.significance import LEVEL, at_least, stand_out
from studentmodels.runs.full_fit import FullFit
from studentmodels.support.grouping import Integers, group_rows, run_starts

HARDER, EASIER = "harder", "easier"
LEAST_DIFFERENCE = 0.1


def step_figures(afm: FullFit) -> pd.DataFrame:
    """Indexed by position in `log.steps`: the steps with a verdict, then the others, largest gap first.

    The fit is AFM's because a model with a difficulty for each step has already absorbed the differences.
    """
    design = afm.design
    steps = group_rows(design.step)
    step, wrong = steps.of_row, 1.0 - design.correct
    observations = np.bincount(step)
    error_rate, predicted = (np.bincount(step, each) / observations for each in (wrong, 1 - afm.predicted))

    visits = group_rows(step, design.student)
    step_of_visits, sizes = step[visits.first_rows()], np.bincount(visits.of_row)
    surplus = np.bincount(visits.of_row, wrong - (1 - afm.predicted) - (error_rate - predicted)[step])
    # A student's answers to one step are alike. They are worth from one answer to as many as they are.
    most = np.bincount(step_of_visits, sizes**2) / observations
    variance = observations * error_rate * (1 - error_rate)
    inflation = np.divide(
        np.bincount(step_of_visits, surplus**2), variance, out=most.copy(), where=variance > 0
    )
    worth = observations / inflation.clip(1, most)
    errors, successes = worth * error_rate, worth * (1 - error_rate)

    p_values = 2 * np.minimum(at_least(errors, worth, predicted), at_least(successes, worth, 1 - predicted))
    difference = error_rate - predicted
    marked = stand_out(p_values) & (np.abs(difference) >= LEAST_DIFFERENCE)
    figures = {
        "students": np.bincount(step_of_visits),
        "observations": observations,
        "error_rate": error_rate,
        "predicted": predicted,
        "difference": difference,
        "low": _least_rate(errors, worth) - predicted,
        "high": 1 - _least_rate(successes, worth) - predicted,
        "verdict": np.select([~marked, difference > 0], ["", HARDER], EASIER),
    }
    # By the interval's nearer end, so that one student's miss does not lead the list.
    order = np.lexsort((-np.maximum(figures["low"], -figures["high"]), ~marked))
    return pd.DataFrame(figures, index=design.step[steps.first_rows()]).iloc[order]


def named_steps(afm: FullFit, figures: pd.DataFrame, shown_kcs: NDArray[np.bool_]) -> pd.DataFrame:
    steps, kcs = afm.observed_pairs()
    names: dict[int, list[str]] = {}
    for step, kc in zip(steps[shown_kcs[kcs]].tolist(), kcs[shown_kcs[kcs]].tolist(), strict=True):
        names.setdefault(step, []).append(afm.kc_model.kcs[kc])
    named = afm.log.step_names(figures.index.to_numpy()).to_pandas()
    named["kcs"] = [KC_SEPARATOR.join(sorted(names.get(step, ()))) for step in figures.index.tolist()]
    return pd.concat([named, figures.reset_index(drop=True)], axis=1)


def without_rare_steps(afm: FullFit, figures: pd.DataFrame, fewest: int) -> pd.DataFrame:
    """A KC less its shown steps is its hidden ones. If they have too few students, its next smallest goes."""
    design, students = afm.design, np.zeros(len(afm.log.steps), np.int64)
    students[figures.index] = figures["students"]
    shown = students >= fewest
    hidden_rows = np.flatnonzero(~shown[design.step])
    hidden = csr_array(design.kcs[hidden_rows]).tocoo()
    behind = students_in(hidden.col, design.student[hidden_rows][hidden.row], design.data.kcs)
    steps, kcs = afm.observed_pairs()
    exposing = shown[steps] & ((behind > 0) & (behind < fewest))[kcs]
    shown[_smallest(steps[exposing], kcs[exposing], students)] = False
    return figures[shown[figures.index]]


def _smallest(steps: Integers, kcs: Integers, students: Integers) -> Integers:
    order = np.lexsort((steps, students[steps], kcs))
    return steps[order][run_starts(kcs[order])]


def _least_rate(count: NDArray[np.float64], trials: NDArray[np.float64]) -> NDArray[np.float64]:
    """The start of the Clopper–Pearson interval."""
    # The inverse is slow, and many steps have the same counts.
    cases, case = np.unique(count + 1j * trials, return_inverse=True)
    count, trials = cases.real, cases.imag
    return np.where(count > 0, betaincinv(np.where(count > 0, count, 1), trials - count + 1, LEVEL / 2), 0)[
        case
    ]
