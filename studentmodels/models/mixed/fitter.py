"""Fits a regression to choices of its rows, and decides what is exact at its size."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask
from studentmodels.models.mixed.elimination import Factor, Layout
from studentmodels.models.mixed.laplace import Estimate, Laplace
from studentmodels.models.mixed.modes import ModeFinder, Prior
from studentmodels.models.mixed.regression import Floats, Regression, Term

MOST_DENSE = 1000
"""With more columns left after the elimination, the variances maximise an approximate determinant."""
MOST_DENSE_ONCE = 4000
"""With more, the reported log-likelihood and standard errors are approximate too."""

_TOLERANCE, _ROUGH_TOLERANCE = 1e-3, 0.05
_FOLD_TOLERANCE = 0.5
_STARTING_VARIANCES = (0.5, 0.05)


class Fitter:
    def __init__(
        self, terms: Sequence[Term], correct: NDArray[np.uint8], between_steps: Callable[[], None]
    ) -> None:
        regression = self.regression = Regression(_in_order(terms), correct)
        self._between_steps = between_steps
        # Students are nearly independent once steps are eliminated, so a preconditioner leaves them loose.
        steps_first = regression.terms[0].name == "steps"
        most = min(regression.size - regression.random_size, MOST_DENSE) if steps_first else MOST_DENSE
        self._guide = Layout(regression, regression.size, most)
        self._determinant = Layout(regression, regression.random_size, MOST_DENSE)
        self.overall = range(regression.size)[regression.spans.get("overall", slice(0))]

    def estimate(self, training: Mask) -> Estimate:
        """The variances and effects, from nothing but these rows."""
        regression, outcomes = self.regression, self.regression.correct[training]
        varies = 0 < np.count_nonzero(outcomes) < len(outcomes)
        covariances = [
            np.diag(_STARTING_VARIANCES[: term.width] * _has_values(term, training) * varies)
            for term in regression.random
        ]
        prior = Prior(regression, covariances, np.zeros(regression.size))
        laplace = Laplace(self._finder(training), self._determinant, self.overall)
        return laplace.maximise(prior, np.zeros(regression.size), _TOLERANCE)

    def refit(self, whole: Estimate, training: Mask) -> Estimate:
        """The effects for these rows, under the variances of all rows. It has no likelihood."""
        prior = Prior(self.regression, whole.prior.covariances, np.zeros(self.regression.size))
        mode = self._finder(training).find(prior, whole.mode.effects, _FOLD_TOLERANCE)
        return Estimate(prior, mode, np.nan, np.nan, mode.converged)

    def log_likelihood(self, estimate: Estimate) -> float:
        """With the exact determinant, if that can be afforded once."""
        layout = Layout(self.regression, self.regression.random_size, MOST_DENSE_ONCE)
        if self._determinant.is_exact or not layout.is_exact:
            return estimate.log_likelihood
        exact = Factor(estimate.mode.survey.curvature, layout).log_determinant
        return estimate.log_likelihood + (estimate.log_determinant - exact) / 2

    def fixed_variances(self, whole: Estimate) -> Floats:
        """The squared standard errors of the fixed effects, under REML's variances.

        Maximum likelihood understates the steps' variance when the KCs' effects can mimic much of it.
        """
        regression, finder = self.regression, self._finder(np.ones(len(self.regression.correct), np.bool_))
        restricted = Laplace(finder, self._guide).maximise(whole.prior, whole.mode.effects, _ROUGH_TOLERANCE)
        factor = Factor(
            restricted.mode.survey.curvature, Layout(regression, regression.size, MOST_DENSE_ONCE)
        )
        return factor.last_variances(regression.size - regression.random_size)

    def _finder(self, training: Mask) -> ModeFinder:
        return ModeFinder(training, self._guide, self._between_steps)


def _in_order(terms: Sequence[Term]) -> list[Term]:
    """Students come first, and so are eliminated, unless the steps are more or too many to remain."""
    students, second, *fixed = terms
    remaining = sum(term.columns.shape[1] for term in (second, *fixed))
    if second.name == "steps" and remaining > min(students.columns.shape[1], MOST_DENSE):
        return [second, students, *fixed]
    return list(terms)


def _has_values(term: Term, training: Mask) -> Mask:
    """Whether these rows tell of the term's intercepts, and of its slopes."""
    return (training @ term.columns).reshape(-1, term.width).any(axis=0)
