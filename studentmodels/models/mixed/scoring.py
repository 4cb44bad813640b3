"""Fisher scoring for one term's covariance matrix, which may come to rest at a variance of 0."""

import numpy as np

from studentmodels.models.mixed.regression import Floats

_ANGLES, _REFINEMENTS = np.linspace(-1, 1, 129), 3
_DAMPING = 1e-9  # Holds still what the data say nothing about.


def scored(covariance: Floats, gradient: Floats, evidence: Floats) -> tuple[Floats, float]:
    """The covariance that maximises a quadratic model of the likelihood, and the gain that it promises.

    `evidence` has, for each group, the inverse covariance of the estimate that its own rows would give.
    """
    width, now = len(covariance), covariance.ravel()
    flat = evidence.reshape(len(evidence), -1)
    information = (flat.T @ flat).reshape([width] * 4).transpose(0, 2, 1, 3).reshape(width**2, -1) / 2
    information += _DAMPING * np.diag(1 + information.diagonal())
    best = (now + np.linalg.solve(information, gradient.ravel())).reshape(width, width)
    best = (best + best.T) / 2
    if np.linalg.eigvalsh(best)[0] < 0:
        pull = gradient.ravel() + information @ now
        best = _best_of_rank_one(pull, information) if width == 2 else np.zeros((1, 1))
    step = best.ravel() - now
    return best, float(gradient.ravel() @ step - step @ information @ step / 2)


def _best_of_rank_one(pull: Floats, information: Floats) -> Floats:
    """Such a matrix is a size times the square of a direction, and each direction's best size is known."""
    centre, reach = 0.0, np.pi / 2
    for _ in range(_REFINEMENTS):
        angles = centre + reach * _ANGLES
        directions = np.array([np.cos(angles), np.sin(angles)])
        squares = (directions[:, np.newaxis] * directions).reshape(4, -1)
        slopes, bends = pull @ squares, (squares * (information @ squares)).sum(axis=0)
        best = np.argmax(slopes / np.sqrt(bends))
        centre, reach = angles[best], reach * (_ANGLES[1] - _ANGLES[0])
    return max(slopes[best] / bends[best], 0) * squares[:, best].reshape(2, 2)
