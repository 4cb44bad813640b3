from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.hierarchy import Levels, levels_column, parse_levels, plain_spelling
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.ordering import Rows
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, group_rows, in_use, look_up, run_starts, sort_order

NO_STEP = -1
Hierarchies = tuple[Coded, dict[str, Levels]]
"""Each row's as a student-step export spells it, and the levels of each spelling."""


@dataclass(frozen=True, eq=False)
class Steps:
    table: pa.Table
    of_row: NDArray[np.int32]
    """`NO_STEP` for a row without a step name."""
    problems: NDArray[np.int32]
    """A number for each step's problem."""

    def without_unused(self, rows: Rows, logged: Rows) -> "Steps":
        """Where all of a step's rows were left out. Renumbers the steps of `rows` and `logged` too."""
        used = in_use(rows["step"], len(self.table))
        if used.all():
            return self
        numbers = np.append(np.where(used, np.cumsum(used) - 1, NO_STEP), NO_STEP).astype(np.int32)
        rows["step"], logged["step"] = numbers[rows["step"]], numbers[logged["step"]]
        return Steps(self.table.filter(used), logged["step"], self.problems[used])


def identify_steps(cells: Cells) -> Steps:
    """The distinct steps of a file, sorted by hierarchy, problem and name."""
    places = [cells.text(at) for _, at in cells.fields.levels] or [cells.role("hierarchy")]
    problem, name = cells.role("problem"), cells.role("step")
    groups = group_rows(*(column.codes for column in (*places, problem, name)))
    first = groups.first_rows()
    named = np.flatnonzero(~cells.role(cells.fields.naming_role)[first].equals(""))
    rows = first[named]
    titled = [(title, cells.text(at)[rows]) for title, at in cells.fields.levels]
    hierarchy, levels = (
        joined_levels(titled) if titled else _written_hierarchies(cells.role("hierarchy")[rows])
    )
    parts = {"hierarchy": hierarchy.sorted(), "problem": problem[rows].sorted(), "name": name[rows].sorted()}
    order = np.arange(len(rows))[sort_order(*(part.codes for part in parts.values()))]
    # Two spellings of one hierarchy are two groups but one step.
    is_new = run_starts(*(part.codes[order] for part in parts.values()))
    of_group = np.full(groups.count, NO_STEP, np.int32)
    of_group[named[order]] = np.cumsum(is_new) - 1
    of_row, chosen = look_up(of_group, groups.of_row), order[is_new]
    columns = {title: part[chosen].texts() for title, part in parts.items()}
    spellings = hierarchy.values.to_pylist()
    columns["levels"] = levels_column((levels[text] for text in spellings), hierarchy.codes[chosen])
    if "step_id" in cells.fields.roles:
        columns["step_id"] = _supplied_ids(cells.role("step_id"), of_row, len(chosen))
    new_problem = run_starts(parts["hierarchy"].codes[chosen], parts["problem"].codes[chosen])
    return Steps(pa.table(columns), of_row, np.cumsum(new_problem, dtype=np.int32))


def joined_levels(levels: Sequence[tuple[str, Coded]]) -> Hierarchies:
    """From a column for each level, with its title."""
    titles, columns = zip(*levels, strict=True)
    groups = group_rows(*(column.codes for column in columns))
    first = groups.first_rows()
    distinct: list[Levels] = [
        [(title, name) for title, name in zip(titles, names, strict=True) if name]
        for names in zip(*(column[first].texts().to_pylist() for column in columns), strict=True)
    ]
    return _spelled(distinct, groups.of_row)


def _written_hierarchies(written: Coded) -> Hierarchies:
    return _spelled(list(map(parse_levels, written.values.to_pylist())), written.codes.astype(np.int32))


def _spelled(distinct: list[Levels], codes: Integers) -> Hierarchies:
    spellings = list(map(plain_spelling, distinct))
    return Coded.of(pa.array(spellings, pa.string()))[codes], dict(zip(spellings, distinct, strict=True))


def _supplied_ids(ids: Coded, row_steps: Integers, steps: int) -> pa.Array:
    given = ~ids.equals("") & (row_steps != NO_STEP)
    codes = np.full(steps, -1, np.int32)
    codes[row_steps[given]] = ids.codes[given]
    return ids.values.take(pa.array(codes, mask=codes < 0))
