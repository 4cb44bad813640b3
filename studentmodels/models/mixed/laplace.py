"""The variances that maximise Laplace's approximation to a regression's marginal likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from studentmodels.models.mixed.elimination import Factor, Layout, solve
from studentmodels.models.mixed.modes import Mode, ModeFinder, Prior
from studentmodels.models.mixed.regression import Floats
from studentmodels.models.mixed.scoring import scored

_MOST_ROUNDS, _MOST_HALVINGS = 50, 8
_MODE_TOLERANCE = 1e-3
_ACCURACY = 1e-3


class Estimate(NamedTuple):
    prior: Prior
    mode: Mode
    log_likelihood: float
    """Less the fixed terms' penalty."""
    log_determinant: float
    converged: bool = False


class _Proposal(NamedTuple):
    covariances: Sequence[Floats]
    tilt: Floats
    gain: float


@dataclass(frozen=True, eq=False)
class Laplace:
    finder: ModeFinder
    layout: Layout
    """Of the determinant. Its columns are integrated out: the random ones, or all of them for REML."""
    tilted: range = range(0)
    """Fixed effects that maximise the approximation itself. The others are at the joint mode.

    The determinant's pull on them enters the search for the mode as a linear penalty, the tilt.
    """

    def maximise(self, prior: Prior, start: Floats, tolerance: float) -> Estimate:
        """Stops when a further round promises less than `tolerance`."""
        best, proposal = self._assess(prior, start)
        for _ in range(_MOST_ROUNDS):
            if proposal.gain < tolerance:
                break
            for share in 0.5 ** np.arange(_MOST_HALVINGS):
                trial, following = self._assess(_towards(best.prior, proposal, share), best.mode.effects)
                if trial.log_likelihood > best.log_likelihood:
                    best, proposal = trial, following
                    break
                if share * proposal.gain < tolerance:
                    return best._replace(converged=best.mode.converged)
            else:
                break
        return best._replace(converged=best.mode.converged and proposal.gain < tolerance)

    def _assess(self, prior: Prior, start: Floats) -> tuple[Estimate, _Proposal]:
        regression, mode = prior.regression, self.finder.find(prior, start, _MODE_TOLERANCE)
        survey, factor = mode.survey, Factor(mode.survey.curvature, self.layout)
        inverse = factor.inverse()
        drag = regression.determinant_gradient(survey.chances, inverse)
        # The survey is from before the mode's last step, whose small effect is added here.
        value = survey.value + (survey.gradient / 2 - drag) @ mode.last_step + prior.tilt @ mode.effects
        value -= factor.log_determinant / 2
        # A change of variances moves the mode, and so the determinant. One solve accounts for all of that.
        response = solve(survey.curvature, mode.guide, drag - prior.tilt, _ACCURACY)
        tilt, gain = self._next_tilt(prior, mode, response)
        covariances = []
        for place, term in enumerate(regression.random):
            precision, cells = prior.precisions[place], regression.block_cells[place]
            value += len(cells) * np.linalg.slogdet(precision)[1] / 2
            pulls, moved = (regression.by_group(term, each) @ precision for each in (mode.effects, response))
            evidence = precision - precision @ inverse[cells] @ precision
            gradient = (pulls.T @ pulls - moved.T @ pulls - pulls.T @ moved - evidence.sum(axis=0)) / 2
            covariance, promised = scored(prior.covariances[place], gradient, evidence)
            covariances.append(covariance)
            gain += promised
        return Estimate(prior, mode, float(value), factor.log_determinant), _Proposal(covariances, tilt, gain)

    def _next_tilt(self, prior: Prior, mode: Mode, response: Floats) -> tuple[Floats, float]:
        tilt, gradient = prior.tilt.copy(), response[self.tilted]
        step = np.linalg.solve(covariance_of(self.tilted, mode), gradient)
        tilt[self.tilted] += step
        return tilt, float(step @ gradient / 2)


def covariance_of(columns: range, mode: Mode) -> Floats:
    """Of the estimates of a few effects."""
    covariance = np.empty((len(columns), len(columns)))
    for place, column in enumerate(columns):
        unit = np.zeros(len(mode.effects))
        unit[column] = 1
        covariance[place] = solve(mode.survey.curvature, mode.guide, unit, _ACCURACY)[columns]
    return (covariance + covariance.T) / 2


def _towards(prior: Prior, proposal: _Proposal, share: float) -> Prior:
    pairs = zip(prior.covariances, proposal.covariances, strict=True)
    covariances = [(1 - share) * now + share * proposed for now, proposed in pairs]
    return Prior(prior.regression, covariances, (1 - share) * prior.tilt + share * proposal.tilt)
