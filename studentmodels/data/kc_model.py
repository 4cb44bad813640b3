from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

NO_KC = -1


@dataclass(frozen=True, eq=False)
class KCModel:
    """The KCs of each step of one log, or of each row where they vary within a step.

    Each distinct set of KCs is held once: set `i` is `set_kcs[set_starts[i]:set_starts[i + 1]]`,
    which is never empty and holds ascending positions in `kcs`.
    """

    name: str
    kcs: tuple[str, ...]
    """KC names, sorted."""
    set_starts: NDArray[np.int32]
    set_kcs: NDArray[np.int32]
    assigned: NDArray[np.int32]
    """The set of each step (or row), or `NO_KC`."""
    by_step: bool

    def row_sets(self, row_steps: NDArray[np.int32]) -> NDArray[np.int32]:
        """The set of each row, given the step of each row."""
        return self.assigned[row_steps] if self.by_step else self.assigned

    def set_names(self) -> list[tuple[str, ...]]:
        """The names of the KCs in each set."""
        names = [self.kcs[kc] for kc in self.set_kcs.tolist()]
        return [tuple(names[start:end]) for start, end in pairwise(self.set_starts.tolist())]
