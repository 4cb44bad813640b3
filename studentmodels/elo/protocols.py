"""Splitting students, tuning, and scoring a run."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from studentmodels.elo.answers import Answers
from studentmodels.elo.passes import USUAL_RATES, run_pass
from studentmodels.elo.skills import Domain
from studentmodels.fitting.metrics import auc
from studentmodels.solver.lanes import LaneArray

RUNS = 20
HELD_OUT_SHARE = 0.3
METRICS = ("rmse", "rmse_ternary", "auc")
ALPHAS = (0.25, 0.5, 1.0, 2.0)
BETAS = (0.02, 0.05, 0.1, 0.3)


@dataclass(frozen=True, eq=False)
class Run:
    scores: NDArray[np.float64]
    """By metric and lane."""
    scores_on_shared: NDArray[np.float64]
    """The same, on the answers that AFM predicts too."""
    rates: LaneArray


def shuffled_students(answers: Answers, *seed: int) -> NDArray[np.intp]:
    present = np.flatnonzero(np.bincount(answers.stream.student))
    return present[np.argsort(np.random.PCG64(list(seed)).random_raw(len(present)), kind="stable")]


def held_out_students(answers: Answers, seed: int, run: int) -> NDArray[np.bool_]:
    students, held = shuffled_students(answers, seed, 0, run), np.zeros(answers.students, np.bool_)
    held[students[: max(round(HELD_OUT_SHARE * len(students)), 1)]] = True
    return held


def tuned_rates(answers: Answers, domain: Domain, training: NDArray[np.intp]) -> LaneArray:
    """For each lane, the α and β on the grid that best predict the variant's own r in `training`."""
    if domain.name == "item_average":
        return USUAL_RATES
    grid = np.array(list(product(ALPHAS, BETAS)))
    errors = [run_pass(answers, domain, training, rates=pair[:, None]).squared_error for pair in grid]
    return grid[np.argmin(errors, axis=0)].T


def score_run(
    answers: Answers, domain: Domain, held: NDArray[np.bool_], shared: NDArray[np.bool_], tune: bool
) -> Run:
    """Learns from the other students, then scores each answer of the `held` ones before learning from it."""
    is_held = held[answers.stream.student]
    training, scored = np.flatnonzero(~is_held), np.flatnonzero(is_held)
    rates = tuned_rates(answers, domain, training) if tune else USUAL_RATES
    predicted = run_pass(answers, domain, np.append(training, scored), len(scored), rates).predicted.T
    scores, kept = score(answers, scored, predicted), shared[scored]
    return Run(scores, scores if kept.all() else score(answers, scored[kept], predicted[:, kept]), rates)


def score(answers: Answers, scored: NDArray[np.intp], predicted: NDArray[np.float64]) -> NDArray[np.float64]:
    """`METRICS` for each row of predictions."""
    if not len(scored):
        return np.full((len(METRICS), len(predicted)), np.nan)
    correct, ternary = answers.stream.correct[scored], answers.stream.rewards[scored, 0]
    by_model = (np.ascontiguousarray(each) for each in predicted)
    return np.array([[_rmse(each, correct), _rmse(each, ternary), auc(each, correct)] for each in by_model]).T


def _rmse(predicted: NDArray[np.float64], target: NDArray[np.generic]) -> float:
    return float(np.sqrt(np.mean(np.square(np.subtract(predicted, target)))))
