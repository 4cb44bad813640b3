"""Joins vectors into ever larger groups by Ward's linkage, so that one tree gives every granularity."""

import heapq
from collections.abc import Sequence

import numpy as np

from studentmodels.support.grouping import Integers
from studentmodels.text.vectors import Vectors

_MOST_JOINED = 5_000
"""Ward's linkage needs every pair's distance, so more vectors than this are first pooled into this many."""


def cut_into(vectors: Vectors, counts: Sequence[int]) -> list[Integers]:
    """For each count, each vector's group. Equal vectors share a group, so there may be fewer groups."""
    from scipy.cluster.hierarchy import fcluster, ward  # noqa: PLC0415 (slow to import)

    distinct, of_row = np.unique(vectors + 0.0, axis=0, return_inverse=True)
    if len(distinct) < 2:
        return [np.zeros(len(vectors), np.int64) for _ in counts]
    pools = _pools(distinct, _MOST_JOINED)
    tree = ward(np.array([distinct[pool].mean(axis=0) for pool in pools], np.float64))
    tree[:, 2] = np.arange(1, len(tree) + 1)  # With tied heights, a cut could give too few groups.
    of_distinct = _labels(pools)
    return [
        (
            fcluster(tree, count, "maxclust")[of_distinct] - 1
            if count < len(pools)
            else _labels(_pools(distinct, count))
        )[of_row]
        for count in counts
    ]


def _labels(pools: list[Integers]) -> Integers:
    labels = np.empty(sum(map(len, pools)), np.int64)
    labels[np.concatenate(pools)] = np.repeat(np.arange(len(pools)), list(map(len, pools)))
    return labels


def _pools(vectors: Vectors, most: int) -> list[Integers]:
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


def _halve(vectors: Vectors) -> np.ndarray:
    """Two-means, from the two sides of the main axis."""
    centred = vectors - vectors.mean(axis=0)
    axis = centred[np.argmax(np.square(centred).sum(axis=1))]
    for _ in range(4):
        axis = centred.T @ (centred @ axis)
        axis /= np.linalg.norm(axis) or 1
    side, better = np.arange(len(vectors)) == 0, centred @ axis > 0
    for _ in range(8):
        if better.all() or not better.any() or np.array_equal(side, better):
            break
        side = better
        one, other = centred[side].mean(axis=0), centred[~side].mean(axis=0)
        better = centred @ (one - other) > (one @ one - other @ other) / 2
    return side
