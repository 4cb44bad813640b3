"""Scoring the Elo variants on one split of the students."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.folds import shuffled
from studentmodels.fitting.metrics import auc
from studentmodels.models.elo.answers import Answers
from studentmodels.models.elo.passes import run_pass
from studentmodels.models.elo.skills import Domain
from studentmodels.models.elo.tuning import Grid, tuned_rates
from studentmodels.solver.lanes import LaneArray

RUNS = 20
METRICS = ("rmse", "rmse_ternary", "auc")


@dataclass(frozen=True, eq=False)
class Run:
    scores: NDArray[np.float64]
    """By metric and variant."""
    scores_on_shared: NDArray[np.float64]
    """The same, on the answers that AFM predicts too."""
    rates: LaneArray


def score_run(
    answers: Answers,
    domain: Domain,
    held: NDArray[np.bool_],
    rates: LaneArray,
    shared: NDArray[np.bool_],
    codes: Sequence[int],
) -> Run:
    """Learns from the other students, then scores each answer of the `held` ones before learning from it."""
    is_held = held[answers.stream.student]
    training, scored = np.flatnonzero(~is_held), np.flatnonzero(is_held)
    predicted = run_pass(answers, domain, np.append(training, scored), len(scored), rates, codes).predicted.T
    scores, kept = score(answers, scored, predicted), shared[scored]
    on_shared = scores if kept.all() else score(answers, scored[kept], predicted[:, kept])
    return Run(scores, on_shared, rates)


def training_rates(
    answers: Answers, domain: Domain, held: NDArray[np.bool_], grid: Grid, codes: Sequence[int], seed: int
) -> LaneArray:
    """Tuned on the students who are not `held` out."""
    return tuned_rates(answers, domain, training_students(answers, held, seed), grid, codes)


def training_students(answers: Answers, held: NDArray[np.bool_], seed: int) -> NDArray[np.intp]:
    """In random order, since tuning may take only the first of them."""
    students = shuffled(answers.stream.student, seed, 2)
    return students[~held[students]]


def score(answers: Answers, scored: NDArray[np.intp], predicted: NDArray[np.float64]) -> NDArray[np.float64]:
    """`METRICS` for each row of predictions."""
    if not len(scored):
        return np.full((len(METRICS), len(predicted)), np.nan)
    correct, ternary = answers.stream.correct[scored], answers.stream.rewards[scored, 0]
    by_model = (np.ascontiguousarray(each) for each in predicted)
    return np.array([[_rmse(each, correct), _rmse(each, ternary), auc(each, correct)] for each in by_model]).T


def _rmse(predicted: NDArray[np.float64], target: NDArray[np.generic]) -> float:
    return float(np.sqrt(np.mean(np.square(np.subtract(predicted, target)))))
