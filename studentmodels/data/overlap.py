"""Whether the figures of logs that share rows can be subtracted to leave those of a few students."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.log import Log, Outcome
from studentmodels.data.small_groups import FEWEST_SHOWN

Keys = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Footprint:
    """A log's observations, keyed by name so that two logs can be compared."""

    steps: Keys
    students: Keys
    row_steps: NDArray[np.int32]
    row_students: NDArray[np.int32]
    row_keys: NDArray[np.uint32]

    @classmethod
    def of(cls, log: Log) -> "Footprint":
        names = pc.binary_join_element_wise(
            *(log.steps[part] for part in ("hierarchy", "problem", "name")), "\0"
        )
        steps, students = (
            pd.util.hash_array(each.to_numpy(zero_copy_only=False)) for each in (names, log.students)
        )
        step, student, view, outcome = (
            log.column(name)[log.graded()] for name in ("step", "student", "view", "outcome")
        )
        answers = steps[step] + 2 * view.astype(np.uint64) + (outcome == Outcome.CORRECT.value)
        # Short enough that a student's sum of them is exact.
        keys = (pd.util.hash_array(answers) >> np.uint64(40)).astype(np.uint32)
        return cls(steps, students, step, student, keys + np.uint32(1))

    def records(self, steps: Keys | None = None) -> pd.Series:
        """For each student with an observation on these steps, a number that stands for all of those."""
        counted = True if steps is None else np.isin(self.steps, steps)[self.row_steps]
        sums = np.bincount(self.row_students, self.row_keys * counted, len(self.students))
        return pd.Series(sums, self.students)[sums > 0]


def students_apart(one: Footprint, other: Footprint) -> int:
    """The fewest students whose answers subtracting the two could leave. 0 if they have the same rows.

    Figures by step can be subtracted on the steps that both have, whatever other steps either has.
    """
    counts = [
        int(one.records(steps).sub(other.records(steps), fill_value=0).astype(bool).sum())
        for steps in (None, np.intersect1d(one.steps, other.steps))
    ]
    return min(filter(None, counts), default=0)


def students_isolated(logs: Sequence[Footprint]) -> int:
    """The smallest group that adding and subtracting these could leave alone, as a school less each class.

    It is 0 if there is none.
    """
    shared = reduce(np.intersect1d, (log.steps for log in logs))
    shown = [records for log in logs if len(records := log.records(shared)) >= FEWEST_SHOWN]
    if not shown:
        return 0
    groups, sizes = np.unique(pd.concat(shown, axis=1).notna().to_numpy(), axis=0, return_counts=True)
    # A group can be left alone if the logs that it is in are no linear mix of the other groups' logs.
    leverage = np.einsum("ij,ji->i", groups, np.linalg.pinv(groups.astype(np.float64)))
    return int(min(sizes[np.isclose(leverage, 1)], default=0))
