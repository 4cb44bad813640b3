"""Moves each text towards those most like it, so that a topic's texts gather despite their own wording."""

import numpy as np

from studentmodels.text.pools import small_pools
from studentmodels.text.vectors import Vectors, distinct_rows, unit_rows

NEIGHBOURS = 5  # Chosen on six sets of software documentation, grouped by module or section.
PULL = 2
"""The weight of a text's neighbours together, if they were just like it. The text itself weighs 1."""
_MOST_COMPARED = 4_000


def drawn_together(vectors: Vectors) -> Vectors:
    """Equal vectors stay equal, and zeros stay zeros."""
    distinct, of_row = distinct_rows(vectors)
    read = np.flatnonzero(distinct.any(axis=1))
    if len(read) <= NEIGHBOURS:
        return vectors
    # What all texts share, such as “Which of the following”, makes none of them neighbours.
    centred = unit_rows(distinct[read] - distinct[read].mean(axis=0))
    for pool in small_pools(centred, _MOST_COMPARED):
        distinct[read[pool]] = _pulled(centred[pool])
    return distinct[of_row]


def _pulled(vectors: Vectors) -> Vectors:
    likeness = np.maximum(vectors @ vectors.T, 0)
    np.fill_diagonal(likeness, 0)
    nearest = min(NEIGHBOURS, len(vectors))
    likeness[likeness < np.partition(likeness, -nearest, axis=1)[:, [-nearest]]] = 0
    return unit_rows(vectors + PULL / NEIGHBOURS * (likeness @ vectors))
