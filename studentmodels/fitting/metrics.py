"""Measures that rest on ranks. Libraries have them, but are slow to import and to call."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.support.compiled import kernel


def auc(predicted: NDArray[np.float64], correct: NDArray[np.uint8]) -> float:
    """The chance that a correct answer was predicted above a wrong one, ties halved. NaN without both."""
    is_correct = correct.view(np.bool_)
    right, wrong = predicted.compress(is_correct), predicted.compress(~is_correct)
    right.sort()
    wrong.sort()
    return (
        _doubled_wins(right, wrong) / (2 * len(right) * len(wrong)) if len(right) and len(wrong) else np.nan
    )


@kernel
def _doubled_wins(right: NDArray[np.float64], wrong: NDArray[np.float64]) -> int:
    below = not_above = total = 0
    for value in right:
        while below < len(wrong) and wrong[below] < value:
            below += 1
        not_above = max(not_above, below)
        while not_above < len(wrong) and wrong[not_above] <= value:
            not_above += 1
        total += below + not_above
    return total


def standard_ranks(series: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row's mid-ranks, scaled so that the dot product of two rows is Spearman's ρ. NaN if all tie."""
    order = np.argsort(series, axis=1)
    ordered, places = np.take_along_axis(series, order, axis=1), np.arange(series.shape[1])
    rises = np.diff(ordered, axis=1, prepend=-np.inf, append=np.inf) > 0
    first = np.maximum.accumulate(np.where(rises[:, :-1], places, 0), axis=1)
    last = np.minimum.accumulate(np.where(rises[:, 1:], places, len(places))[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty(series.shape)
    np.put_along_axis(ranks, order, first + last - (len(places) - 1), axis=1)
    with np.errstate(invalid="ignore"):
        return ranks / np.linalg.norm(ranks, axis=1, keepdims=True)


def spearman_matrix(series: NDArray[np.float64]) -> NDArray[np.float64]:
    """Spearman's ρ between each two rows. NaN for a row whose values all tie."""
    ranks = standard_ranks(series)
    return np.clip(ranks @ ranks.T, -1, 1)
