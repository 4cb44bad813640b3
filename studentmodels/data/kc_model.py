from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from studentmodels.support.grouping import Integers, expand_ranges

NO_KC = -1
KC_SEPARATOR = "~~"
"""Between the KCs of one step, in files."""


@dataclass(frozen=True, eq=False)
class NestedPredictions:
    """Each observation's chance of success, from a repeat of a search that never saw its step's outcomes."""

    predicted: NDArray[np.float64]
    """In the order of the model's design."""
    trained_rows: int
    seed: int
    fingerprint: str
    """They hold only for the item folds of `seed`, and for the rows and outcomes that this stands for."""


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
    found_by_search: bool = False
    """Whether a search chose this model, or one that it was made from, by looking at the outcomes."""
    nested: NestedPredictions | None = field(default=None, repr=False)
    """What a found model is scored by on unseen steps. It is lost with any change to the steps' KCs."""

    @property
    def most_kcs_per_step(self) -> int:
        return int(np.diff(self.set_starts).max(initial=0))

    def row_sets(self, row_steps: NDArray[np.int32]) -> NDArray[np.int32]:
        """The set of each row, given the step of each row."""
        return self.assigned[row_steps] if self.by_step else self.assigned

    def kcs_of(self, sets: Integers) -> tuple[Integers, NDArray[np.int32]]:
        """The size of each of these sets, and all their KCs end to end. None may be `NO_KC`."""
        sizes = np.diff(self.set_starts)[sets]
        return sizes, self.set_kcs[expand_ranges(self.set_starts[sets], sizes)]

    def set_names(self) -> list[tuple[str, ...]]:
        """The names of the KCs in each set."""
        names = [self.kcs[kc] for kc in self.set_kcs.tolist()]
        return [tuple(names[start:end]) for start, end in pairwise(self.set_starts.tolist())]
