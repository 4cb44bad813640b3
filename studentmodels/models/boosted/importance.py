"""Which groups of features matter: the AUC that is lost on held-out rows by a fit without the group."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from studentmodels.data.small_groups import FEWEST_SHOWN
from studentmodels.fitting.contract import Bar, Exhibit, Mask, Table
from studentmodels.models.boosted.features import Aspect
from studentmodels.models.boosted.inputs import Inputs
from studentmodels.models.boosted.predictor import INNER_FOLDS, deal_students, sample, train
from studentmodels.models.boosted.stack import fit_stack
from studentmodels.support.grouping import Integers, count_distinct, count_earlier
from studentmodels.support.wording import listed

_COLUMNS = ("aspect", "auc_lost", "auc_lost_se", "students")
NO_IMPORTANCES: Table = {column: np.empty(0) for column in _COLUMNS}
_FEWEST_TEST_ROWS, _FEWEST_OF_EACH_OUTCOME = 400, 30
_MOST_TRAINING_ROWS, _MOST_TEST_ROWS = 50_000, 50_000
_FEWEST_FOR_INTERVAL = 5
_LEAST_THAT_MATTERS = 0.0005
_TITLE = "Which features matter"
_LABELS = {
    Aspect.STEP: "the step's difficulty",
    Aspect.OVERALL: "all earlier answers",
    Aspect.KCS: "earlier answers on the KCs",
    Aspect.HIERARCHY: "earlier answers in the problem, series or section",
    Aspect.SAME_STEP: "earlier answers on the same step",
    Aspect.LINKS: "recent answers on related steps",
    Aspect.TIMES: "time since practice",
    Aspect.DURATIONS: "durations",
    Aspect.STRUGGLES: "hints, retries and skips",
}


def measure_importances(inputs: Inputs, report: Callable[[float], None]) -> Table:
    """By a fit of its own: the full fit's norms would carry the held-out outcomes into its trees."""
    held_out = _held_out(inputs)
    rows = np.flatnonzero(held_out)
    rows = rows[sample(len(rows), _MOST_TEST_ROWS)]
    rarer = np.bincount(inputs.rows.correct[rows], minlength=2).min()
    if len(rows) < _FEWEST_TEST_ROWS or rarer < _FEWEST_OF_EACH_OUTCOME:
        return NO_IMPORTANCES
    predictor, learned_from, outcomes = train(inputs, ~held_out, report, _MOST_TRAINING_ROWS)
    places, parts = zip(*predictor.features(inputs, rows), strict=True)
    rows, aspects = rows[np.concatenate(places)], parts[0].aspects
    values = np.hstack([part.values for part in parts])
    correct = inputs.rows.correct[rows] > 0
    students = np.unique(inputs.rows.student[rows], return_inverse=True)[1]
    intact = _placements(predictor.stack.chances(values), correct)
    found = []
    for aspect in np.unique(aspects[learned_from.min(axis=1) < learned_from.max(axis=1)]):
        report(0.9)
        # Shuffling a group would be quicker, but would credit one that only repeats what others say.
        kept = aspects != aspect
        lost = intact - _placements(fit_stack(learned_from[kept], outcomes).chances(values[kept]), correct)
        found.append((aspect, *_mean_and_error(lost, correct, students), students.max() + 1))
    return dict(zip(_COLUMNS, np.array(found, np.float64).reshape(-1, len(_COLUMNS)).T, strict=True))


def aspect_names(importances: Table) -> list[str]:
    labels = (_LABELS[Aspect(int(aspect))] for aspect in importances["aspect"])
    return [label[0].upper() + label[1:] for label in labels]


def importance_exhibits(importances: Table) -> list[Exhibit]:
    if not len(importances["aspect"]):
        reason = (
            "This is measured on about a fifth of the answers, which are left out of a fit. It takes "
            f"{_FEWEST_TEST_ROWS} of them, with {_FEWEST_OF_EACH_OUTCOME} right and as many wrong, and "
            "these data have too few."
        )
        return [Exhibit(_TITLE, reason)]
    names = aspect_names(importances)
    lost, errors, students = (importances[column] for column in _COLUMNS[1:])
    margins = errors * stdtrit(students - 1, 0.975)
    # Several groups are tried, so each must clear a higher bar than its own interval.
    surely_lost = lost - errors * stdtrit(students - 1, 1 - 0.025 / len(lost))
    bars, mattering = [], []
    for place in np.argsort(-lost, kind="stable"):
        value, margin = float(lost[place]), float(margins[place])
        low, high = (None, None) if np.isnan(margin) else (value - margin, value + margin)
        bars.append(Bar(names[place], value, low, high, int(students[place])))
        if surely_lost[place] > 0 and value >= _LEAST_THAT_MATTERS:
            mattering.append(f"“{bars[-1].label}”")
    if np.isnan(errors).all():
        finding = "There are too few students to tell any group's effect from chance."
    elif mattering:
        finding = f"Beyond chance, the predictions gain from {listed(mattering)}."
    else:
        finding = "No group of features matters beyond chance, given the others."
    method = (
        "A bar is the AUC that is lost when the model is fitted without one group of features, on answers "
        "that were left out. Groups overlap, so a short bar may mean that others carry the same news."
    )
    return [Exhibit(_TITLE, f"{finding} {method}", "bars", "Features", "AUC lost", bars, int(students[0]))]


def _held_out(inputs: Inputs) -> Mask:
    """A fifth of the students or, if that would be few, the last fifth of each student's rows."""
    student = inputs.rows.student
    if count_distinct(student) >= FEWEST_SHOWN * INNER_FOLDS:
        return deal_students(student, inputs.students).take(student) == INNER_FOLDS // 2
    return count_earlier(student) >= np.bincount(student).take(student) * (1 - 1 / INNER_FOLDS)


def _placements(chances: NDArray[np.float64], correct: Mask) -> NDArray[np.float64]:
    """The share of the other outcome's rows that each row is rightly ranked against (DeLong et al., 1988)."""
    placements = np.empty(len(chances))
    for own, signed in ((correct, chances), (~correct, -chances)):
        others = np.sort(signed[~own])
        beaten = np.searchsorted(others, signed[own], "left") + np.searchsorted(others, signed[own], "right")
        placements[own] = beaten / (2 * len(others))
    return placements


def _mean_and_error(lost: NDArray[np.float64], correct: Mask, students: Integers) -> tuple[float, float]:
    """The change in AUC, and its standard error with each student's rows as a cluster."""
    mean, count = float(lost[correct].mean()), int(students.max()) + 1
    if count < _FEWEST_FOR_INTERVAL:
        return mean, np.nan
    influence = np.bincount(students, (lost - mean) / np.where(correct, correct.sum(), (~correct).sum()))
    return mean, float(np.sqrt(np.square(influence).sum() * count / (count - 1)))
