"""Measures that rest on ranks. Libraries have them, but are slow to import and to call."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.support.compiled import kernel


def auc(predicted: NDArray[np.float64], correct: NDArray[np.uint8]) -> float:
    """The chance that a correct answer was predicted above a wrong one, ties halved. NaN without both."""
    # Chances sort as their bits do, and have a bit to spare for the outcome, so one sort of integers will do.
    keys = predicted.view(np.uint64) << np.uint64(1)
    keys |= correct
    keys.view(np.float64).sort()  # The same order, and quicker where vectors cannot compare long integers.
    right = int(np.count_nonzero(correct))
    return _doubled_wins(keys) / (2 * right * (len(keys) - right)) if 0 < right < len(keys) else np.nan


@kernel
def _doubled_wins(keys: NDArray[np.uint64]) -> int:
    """Among equal chances the wrong answers come first."""
    wrong = below = total = np.int64(0)
    last = np.uint64(0)
    for key in keys:
        chance, is_right = key >> np.uint64(1), np.int64(key & np.uint64(1))
        below = below if chance == last else wrong
        total += is_right * (below + wrong)
        wrong += 1 - is_right
        last = chance
    return int(total)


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
