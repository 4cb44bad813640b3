"""Trains on some rows, and predicts others."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask
from studentmodels.models.boosted.features import Features, features_of
from studentmodels.models.boosted.inputs import Floats, Inputs
from studentmodels.models.boosted.norms import Layout, Norms, learn_norms
from studentmodels.models.boosted.stack import Stack, fit_stack
from studentmodels.support.grouping import Integers

INNER_FOLDS = 5
EVERYONE = -1
"""In place of an inner fold, for the norms that leave nobody out."""
MOST_TREE_ROWS = 300_000
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Predictor:
    layout: Layout
    norms: Mapping[int, Norms]
    """By the inner fold that they leave out."""
    inner_fold: NDArray[np.int64]
    """For each student, the norms to use: those that have none of the student's own answers.

    The last is `EVERYONE`, and stands for any student beyond.
    """
    stack: Stack

    def for_new_students(self) -> "Predictor":
        """Without the inner folds, which serve only the students that it was trained on."""
        return replace(self, norms={EVERYONE: self.norms[EVERYONE]}, inner_fold=np.array([EVERYONE]))

    def chances(self, inputs: Inputs, rows: Integers) -> NDArray[np.float64]:
        chances = np.empty(len(rows))
        for places, features in self.features(inputs, rows):
            chances[places] = self.stack.chances(features.values)
        return chances

    def features(self, inputs: Inputs, rows: Integers) -> Iterator[tuple[Integers, Features]]:
        """Of these ascending rows, a part at a time, each with its places among them."""
        members, student = inputs.members(self.layout.scopes), inputs.rows.student
        folds = self.inner_fold.take(student.take(rows), mode="clip")
        for fold, norms in self.norms.items():
            own = np.flatnonzero(folds == fold)
            for first in range(0, len(own), _ROWS_AT_ONCE):
                places = own[first : first + _ROWS_AT_ONCE]
                chosen, wanted = _histories(student, rows[places])
                yield places, features_of(inputs, self.layout, members, norms, chosen, wanted)


class Trained(NamedTuple):
    predictor: Predictor
    features: Floats
    correct: NDArray[np.uint8]
    """With `features`, what its stack was fitted to."""


def train(
    inputs: Inputs, training: Mask, report: Callable[[float], None], most_rows: int = MOST_TREE_ROWS
) -> Trained:
    """The norms come from all the training rows, and the trees from a sample of at most `most_rows`."""
    layout = Layout(inputs.distinct_scopes(), inputs.varying_measures(training))
    members, rows = inputs.members(layout.scopes), np.flatnonzero(training)
    students = inputs.rows.student.take(rows)
    inner_fold = deal_students(students, inputs.students + 1)
    folds, sampled = inner_fold.take(students), sample(len(rows), most_rows)
    norms, features, correct = {EVERYONE: learn_norms(inputs, layout, members, rows)}, [], []
    for fold in range(folds.max(initial=0) + 1):
        report(0.3 * fold / INNER_FOLDS)
        norms[fold] = learn_norms(inputs, layout, members, rows[folds != fold])
        own, wanted = rows[folds == fold], sampled[folds == fold]
        features.append(features_of(inputs, layout, members, norms[fold], own, wanted).values)
        correct.append(inputs.rows.correct[own[wanted]])
    report(0.3)
    values, outcomes = np.hstack(features), np.concatenate(correct)
    features.clear()
    return Trained(Predictor(layout, norms, inner_fold, fit_stack(values, outcomes)), values, outcomes)


def deal_students(students: Integers, count: int) -> NDArray[np.int64]:
    """Each student's inner fold, dealt from the busiest down so that the folds are alike in size."""
    rows = np.bincount(students, minlength=count)
    folds = np.empty(count, np.int64)
    folds[np.argsort(-rows, kind="stable")] = np.arange(count) % INNER_FOLDS
    return np.where(rows > 0, folds, EVERYONE)


def sample(size: int, most: int) -> Mask:
    return np.random.default_rng(0).permutation(size) < most if size > most else np.ones(size, np.bool_)


def _histories(student: NDArray[np.int32], rows: Integers) -> tuple[NDArray[np.int64], Mask]:
    """All the rows of these rows' students, and which of them are these."""
    chosen = np.flatnonzero(np.isin(student, student.take(rows), kind="table"))
    wanted = np.zeros(len(chosen), np.bool_)
    wanted[np.searchsorted(chosen, rows)] = True
    return chosen, wanted
