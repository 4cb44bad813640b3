"""From features to a chance: a ridge logistic regression, and trees that have its logit as a feature."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from studentmodels.models.boosted.inputs import Floats
from studentmodels.models.boosted.trees import WARNING_FILTERS, Trees, grow_trees, single_leaf
from studentmodels.support.compiled import kernel

_RIDGE = 400.0  # On standardised features.
_MOST_REGRESSION_ROWS = 100_000
_FEWEST_FOR_TREES = 100
_MOST_TREE_FEATURES = 48


class Regression(NamedTuple):
    """By feature."""

    weight: NDArray[np.float64]
    lowest: Floats
    highest: Floats
    """A feature is held to its range in training, so that a long history cannot run off the line."""

    def logits(self, features: Floats, intercept: float) -> NDArray[np.float64]:
        logits = np.full(features.shape[1], intercept)
        _add_terms(self, features, logits)
        return logits


@kernel
def _add_terms(regression: Regression, features: Floats, logits: NDArray[np.float64]) -> None:
    for feature, weight in enumerate(regression.weight):
        lowest, highest = regression.lowest[feature], regression.highest[feature]
        for row in range(len(logits)):
            logits[row] += weight * min(max(features[feature, row], lowest), highest)


class Stack(NamedTuple):
    regression: Regression
    intercept: float
    trees: Trees
    share_of_trees: float
    """Of the final logit. The regression has the rest, which steadies the trees on a small log."""

    def chances(self, features: Floats) -> NDArray[np.float64]:
        linear = self.regression.logits(features, self.intercept)
        boosted = self.trees.logits(_with_logits(features, linear))
        return expit(self.share_of_trees * boosted + (1 - self.share_of_trees) * linear)


def fit_stack(features: Floats, correct: NDArray[np.uint8]) -> Stack:
    """`features` has a column for each row."""
    rows = len(correct)
    stride = max(-(-rows // _MOST_REGRESSION_ROWS), 1)
    regression, intercept = _regress(features[:, ::stride], correct[::stride])
    if rows < _FEWEST_FOR_TREES or correct.min() == correct.max():
        return Stack(regression, intercept, single_leaf(0.0), 0.0)
    # The trees choose among the regression's logit and the features that move it most: few, on a small log.
    pull = np.abs(regression.weight) * features[:, ::stride].std(axis=1)
    strongest = np.argsort(-pull, kind="stable")[
        : min(int(rows**0.5 / 4), _MOST_TREE_FEATURES, np.count_nonzero(pull))
    ]
    stacked = _with_logits(features, regression.logits(features, intercept))
    trees = grow_trees(stacked, np.append(strongest, len(features)), correct)
    return Stack(regression, intercept, trees, 0.3 + 0.6 * rows / (rows + 30_000))


def _with_logits(features: Floats, logits: NDArray[np.float64]) -> Floats:
    return np.concatenate([features, logits[None]], dtype=np.float32)


def _regress(features: Floats, correct: NDArray[np.uint8]) -> tuple[Regression, float]:
    from sklearn.linear_model import LogisticRegression  # noqa: PLC0415 (slow to import)

    right, weights = int(correct.sum()), np.zeros(len(features))
    if right in (0, len(correct)):
        logit = np.log((right + 0.5) / (len(correct) - right + 0.5))
        return Regression(weights, *np.zeros((2, len(features)), np.float32)), float(logit)
    lowest, highest = features.min(axis=1), features.max(axis=1)
    standard = features.astype(np.float64)
    means = standard.mean(axis=1)
    scales = np.where(lowest < highest, standard.std(axis=1), np.inf)
    standard -= means[:, None]
    standard /= scales[:, None]
    with WARNING_FILTERS:
        fitted = LogisticRegression(C=1 / _RIDGE, solver="newton-cholesky", tol=1e-3).fit(standard.T, correct)
    weights = fitted.coef_[0] / scales
    return Regression(weights, lowest, highest), float(fitted.intercept_[0] - weights @ means)
