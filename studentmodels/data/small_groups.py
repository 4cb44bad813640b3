"""Withholding figures that rest on few students, for readers who may not see the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.support.grouping import Integers, group_rows, run_starts

FEWEST_SHOWN = 10


def students_in(groups: Integers, students: Integers, count: int = 0) -> NDArray[np.int64]:
    """The distinct students in each of at least `count` groups, given each row's group and student."""
    return np.bincount(groups[group_rows(groups, students).first_rows()], minlength=count)


def showable_parts(students: NDArray[Any], whole: Integers, fewest: int) -> NDArray[np.bool_]:
    """Which parts may be shown beside their wholes, given each part's students and whole.

    Subtracting the shown parts from a whole would give the hidden ones away, so if those come to too few
    students, the smallest other part is hidden with them.
    """
    shown = students >= fewest
    hidden = np.bincount(whole, students * ~shown)[whole]
    others = np.flatnonzero(shown & (hidden > 0) & (hidden < fewest))
    others = others[np.lexsort((students[others], whole[others]))]
    shown[others[run_starts(whole[others])]] = False
    return shown
