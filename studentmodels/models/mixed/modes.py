"""The likeliest effects of a regression when its variances are given, by Newton's method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from studentmodels.fitting.contract import Mask
from studentmodels.models.mixed.elimination import Factor, Layout, solve
from studentmodels.models.mixed.regression import Floats, Regression, Survey

LEAST_VARIANCE = 1e-6
"""Added to every variance, so that one of 0 still has an inverse."""

_MOST_STEPS = 200
_STEP_ACCURACY = 0.02
_SMALL_GAIN = 0.01  # Per row. After a step that promised less, the old preconditioner still serves.
_ROUNDING = 1e-11


class Prior:
    """The normal distribution of each random term and the penalty on each fixed one."""

    def __init__(self, regression: Regression, covariances: Sequence[Floats], tilt: Floats) -> None:
        self.regression, self.covariances = regression, covariances
        self.tilt = tilt
        """A linear penalty on each effect."""
        self.precisions = [
            np.linalg.inv(each + LEAST_VARIANCE * np.eye(len(each))) for each in covariances
        ] + [np.diag(term.ridge) for term in regression.terms if term.ridge is not None]

    def pull(self, effects: Floats) -> Floats:
        """The precision matrix times the effects."""
        terms = zip(self.regression.terms, self.precisions, strict=True)
        return np.concatenate([(self.regression.by_group(t, effects) @ each).ravel() for t, each in terms])

    def survey(self, effects: Floats, training: Mask) -> Survey:
        """Of the penalised log-likelihood."""
        survey, pull = self.regression.survey(effects, training), self.pull(effects)
        for cells, precision in zip(self.regression.block_cells, self.precisions, strict=True):
            survey.curvature.values[cells] += precision
        return survey._replace(
            value=survey.value - float(effects @ (pull / 2 + self.tilt)),
            gradient=survey.gradient - pull - self.tilt,
        )


class Mode(NamedTuple):
    effects: Floats
    survey: Survey
    """From just before the last step to `effects`."""
    last_step: Floats
    guide: Factor
    """A preconditioner for the survey's curvature."""
    converged: bool


@dataclass(frozen=True, eq=False)
class ModeFinder:
    training: Mask
    layout: Layout
    """Of the preconditioner."""
    between_steps: Callable[[], None]

    def find(self, prior: Prior, start: Floats, tolerance: float) -> Mode:
        """The last step is the first that promises less than `tolerance`."""
        effects, survey, gain = start, prior.survey(start, self.training), np.inf
        for _ in range(_MOST_STEPS):
            self.between_steps()
            if gain > _SMALL_GAIN * len(self.training):
                guide = Factor(survey.curvature, self.layout)
            step = solve(survey.curvature, guide, survey.gradient, _STEP_ACCURACY)
            gain = float(step @ survey.gradient) / 2
            if gain < tolerance:
                return Mode(effects + step, survey, step, guide, True)
            least = survey.value - _ROUNDING * (1 + abs(survey.value))
            while (survey := prior.survey(effects + step, self.training)).value < least:
                step /= 4
            effects = effects + step
        return Mode(effects, survey, np.zeros(len(effects)), guide, False)
