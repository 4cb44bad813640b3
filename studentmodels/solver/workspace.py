from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.lanes import WIDTH, LaneArray, lane_arrays

SEARCH_STATES = 5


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


class WorkspaceSize(NamedTuple):
    students: int
    kcs: int
    width: int
    pairs: int
    cells: int
    factor: int

    @property
    def nbytes(self) -> int:
        return (sum(self._lengths()) * 8 + self.cells * 4) * WIDTH

    def allocate(self) -> Workspace:
        masks = np.zeros(self.kcs * self.width, np.uint8), np.zeros(self.kcs, np.uint8)
        return Workspace._make(
            (*lane_arrays(*self._lengths()), *lane_arrays(self.cells, dtype=np.float32), *masks)
        )

    def _lengths(self) -> list[int]:
        coefficients, blocks = self.kcs * self.width, (self.kcs + self.pairs) * self.width**2 + 1
        return [
            *[coefficients + self.students] * 5,
            *[coefficients] * 8,
            self.students,
            blocks,
            self.factor,
            SEARCH_STATES,
        ]
