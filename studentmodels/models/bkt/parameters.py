"""BKT's parameters, their bounds, and where the search for them starts."""

import numpy as np
from numpy.typing import NDArray

NAMES = ("prior", "learn", "guess", "slip", "forget")
PRIOR, LEARN, GUESS, SLIP, FORGET = range(len(NAMES))

LEAST, MOST_GUESS_OR_SLIP = 1e-4, 0.3
MOST = np.array([1 - LEAST, 1 - LEAST, MOST_GUESS_OR_SLIP, MOST_GUESS_OR_SLIP, 1 - LEAST])

LEAST_BELIEF = 1e-200
"""Of knowing or of not knowing. It keeps a long run of one outcome from rounding either to 0."""

_TYPICAL = (0.5, 0.1, 0.2, 0.1, 0.01)
_STRIDES = np.sqrt([2, 3, 5, 7, 11])  # Their multiples' fractional parts fill a cube evenly.
_LEANING = np.array([1, 1.5, 1, 1, 1.5])  # Most rates of learning and forgetting are low.


def starting_points(count: int, size: int) -> NDArray[np.float64]:
    """Of the first `size` parameters: typical values, and then ones from all over their ranges.

    They crowd towards the bounds, where a maximum is easiest to miss.
    """
    even = np.arange(1, count)[:, np.newaxis] * _STRIDES % 1
    shares = np.sin(np.pi / 2 * even**_LEANING) ** 2
    return np.vstack([_TYPICAL, LEAST + (MOST - LEAST) * shares])[:, :size]
