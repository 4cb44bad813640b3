from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.lanes import LaneArray, lane_arrays


class Workspace(NamedTuple):
    """The memory of one batch of fits. Kernels allocate nothing."""

    # A value for each parameter.
    accepted: LaneArray
    trial: LaneArray
    direction: LaneArray
    step: LaneArray
    gradient: LaneArray
    # A value for each KC coefficient.
    downhill: LaneArray
    """Minus the gradient, once the students are eliminated."""
    residual: LaneArray
    preconditioned: LaneArray
    search: LaneArray
    product: LaneArray
    scratch: LaneArray
    """All zero between kernels."""
    inverse_pivots: LaneArray
    reach: LaneArray
    """The typical size of what a coefficient multiplies, which turns its change into logits."""
    # The Hessian.
    inverse_root_d: LaneArray
    blocks: LaneArray
    """C: the KCs' own blocks, then the pairs', then one zero."""
    factor: LaneArray
    search_state: LaneArray
    cells: LaneArray
    """B / √D. It is the largest array, and single precision does for choosing a direction."""
    # Masks.
    at_bound: NDArray[np.uint8]
    trained: NDArray[np.uint8]


def allocate(students: int, kcs: int, width: int, pairs: int, cells: int, factor_size: int) -> Workspace:
    coefficients = kcs * width
    lengths = (*[coefficients + students] * 5, *[coefficients] * 8, students, (kcs + pairs) * width**2 + 1)
    return Workspace._make(
        (
            *lane_arrays(*lengths, factor_size, 4),
            *lane_arrays(cells, dtype=np.float32),
            np.zeros(coefficients, np.uint8),
            np.zeros(kcs, np.uint8),
        )
    )
