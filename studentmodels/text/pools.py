"""Quickly parts many vectors into pools of close ones, for methods that cannot look at every pair."""

import heapq

import numpy as np
from numpy.typing import NDArray

from studentmodels.support.grouping import Integers
from studentmodels.text.vectors import Vectors


def small_pools(vectors: Vectors, largest: int) -> list[Integers]:
    """The rows of each pool. Every pool of more than `largest` is halved."""
    pools: list[Integers] = []
    waiting = [np.arange(len(vectors))]
    while waiting:
        if len(rows := waiting.pop()) <= largest:
            pools.append(rows)
        else:
            side = _halve(vectors[rows])
            waiting += [rows[side], rows[~side]]
    return pools


def pools_of(vectors: Vectors, most: int) -> list[Integers]:
    """Halves the most scattered pool until there are enough."""
    if len(vectors) <= most:
        return list(np.arange(len(vectors))[:, None])
    heap = [(0.0, 0, np.arange(len(vectors)))]
    while len(heap) < most:
        rows = heapq.heappop(heap)[2]
        side = _halve(vectors[rows])
        for half in (rows[side], rows[~side]):
            scatter = float(vectors[half].var(axis=0).sum()) * len(half) if len(half) > 1 else -1.0
            heapq.heappush(heap, (-scatter, int(half[0]), half))
    return [rows for *_, rows in heap]


def _halve(vectors: Vectors) -> NDArray[np.bool_]:
    """Two-means, from the two sides of the main axis."""
    centred = vectors - vectors.mean(axis=0)
    axis = centred[np.argmax(np.square(centred).sum(axis=1))]
    for _ in range(4):
        axis = centred.T @ (centred @ axis)
        axis /= np.linalg.norm(axis) or 1
    side, better = np.arange(len(vectors)) < len(vectors) // 2, centred @ axis > 0
    for _ in range(8):
        if better.all() or not better.any() or np.array_equal(side, better):
            break
        side = better
        one, other = centred[side].mean(axis=0), centred[~side].mean(axis=0)
        better = centred @ (one - other) > (one @ one - other @ other) / 2
    return side
