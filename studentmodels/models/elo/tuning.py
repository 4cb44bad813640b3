"""Choosing α and β by walking downhill on a grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.elo.answers import Answers
from studentmodels.models.elo.passes import USUAL_RATES, run_pass
from studentmodels.models.elo.skills import Domain
from studentmodels.models.elo.variants import BASELINE, learns_like
from studentmodels.solver.lanes import WIDTH, LaneArray

ALPHAS = (0.015, 0.03, 0.06, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
BETAS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
MOST_ANSWERS = 200_000
"""Past this many, tuning takes a sample of the students: two rates need no more."""

# The hierarchical model moves a skill once for each level, so it wants a smaller α.
_FIRST_PAIRS = {"basic": (0.5, 0.03), "concept": (0.5, 0.03), "hierarchical": (0.25, 0.03)}
# Good pairs lie in a valley where β about triples as α doubles, so only that diagonal is worth a step.
_STEPS = ((-1, -1), (1, 1), (0, -1), (0, 1), (-1, 0), (1, 0))


class _Trial(NamedTuple):
    code: int
    """The variant's."""
    alpha: float
    beta: float


@dataclass(frozen=True)
class Grid:
    """The rates to choose from. A rate that is not tuned has one value."""

    alphas: tuple[float, ...]
    betas: tuple[float, ...]

    @classmethod
    def holding(cls, alpha: float | None, beta: float | None) -> Self:
        return cls(ALPHAS if alpha is None else (alpha,), BETAS if beta is None else (beta,))

    def nearest(self, alpha: float, beta: float) -> tuple[float, float]:
        return (
            min(self.alphas, key=lambda each: abs(each - alpha)),
            min(self.betas, key=lambda each: abs(each - beta)),
        )

    def around(self, alpha: float, beta: float) -> list[tuple[float, float]]:
        row, column = self.alphas.index(alpha), self.betas.index(beta)
        return [
            (self.alphas[row + down], self.betas[column + across])
            for down, across in _STEPS
            if 0 <= row + down < len(self.alphas) and 0 <= column + across < len(self.betas)
        ]

    def is_bound(self, alpha: float, beta: float) -> bool:
        """Whether a better pair may lie beyond the grid. Nothing lies below a β of 0."""
        return (len(self.alphas) > 1 and alpha in (self.alphas[0], self.alphas[-1])) or (
            len(self.betas) > 1 and beta == self.betas[-1]
        )


def tuning_sample(answers: Answers, students: NDArray[np.intp]) -> NDArray[np.uint32]:
    """The answers of the first of `students`, up to the one who brings them to `MOST_ANSWERS`."""
    counts = np.bincount(answers.stream.student, minlength=answers.students)[students]
    taken = np.zeros(answers.students, np.bool_)
    taken[students[np.cumsum(counts) - counts < MOST_ANSWERS]] = True
    return np.flatnonzero(taken[answers.stream.student]).astype(np.uint32)


def tuned_rates(
    answers: Answers,
    domain: Domain,
    students: NDArray[np.intp],
    grid: Grid,
    variants: Sequence[int],
    among: NDArray[np.bool_] | None = None,
) -> LaneArray:
    """For each of `variants`, a pair that predicts its own r or score better than the pairs around it.

    Only the answers of `students` count, who come in random order, and of those only the ones `among` these.
    """
    if domain.name == BASELINE:
        return np.repeat(USUAL_RATES, len(variants), axis=1)
    sample = tuning_sample(answers, students)
    sequence = sample if among is None else sample[among[sample]]

    def errors(codes: Sequence[int], rates: LaneArray) -> NDArray[np.float64]:
        return run_pass(answers, domain, sequence, rates=rates, variants=codes).squared_error

    return walk(grid, _FIRST_PAIRS[domain.name], list(map(learns_like, variants)), errors)


def walk(
    grid: Grid,
    first: tuple[float, float],
    variants: Sequence[int],
    errors_of: Callable[[Sequence[int], LaneArray], NDArray[np.float64]],
) -> LaneArray:
    """Each variant moves to the best pair around it until none is better. Gives α above β for each.

    `errors_of` takes up to `WIDTH` variants and their rates, so that they share the lanes of a pass.
    """
    best, errors = [_Trial(code, *grid.nearest(*first)) for code in variants], dict[_Trial, float]()
    while len(grid.alphas) * len(grid.betas) > 1:
        near = [_with_neighbours(each, grid) for each in best]
        untried = list(dict.fromkeys(trial for trials in near for trial in trials if trial not in errors))
        if not untried:
            break
        for start in range(0, len(untried), WIDTH):
            trials = untried[start : start + WIDTH]
            codes, *rates = zip(*trials, strict=True)
            errors.update(zip(trials, errors_of(codes, np.array(rates)).tolist(), strict=True))
        best = [min(trials, key=errors.__getitem__) for trials in near]
    return np.array([(each.alpha, each.beta) for each in best]).T


def _with_neighbours(trial: _Trial, grid: Grid) -> list[_Trial]:
    """It comes first, so that a tie ends the walk."""
    return [trial, *(_Trial(trial.code, *pair) for pair in grid.around(trial.alpha, trial.beta))]
