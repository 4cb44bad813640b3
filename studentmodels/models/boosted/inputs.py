"""What the boosted model reads from a log, arranged once for all of its fits."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.log import Outcome
from studentmodels.fitting.contract import Mask
from studentmodels.fitting.design import Design
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, count_distinct, count_earlier, group_rows, run_starts

Floats = NDArray[np.float32]

DURATIONS = ("duration", "first_duration")
STRUGGLES = ("incorrects", "hints", "skipped")
GAP = "gap"
"""The time since the previous row, which stands in for durations in a log that has none."""
HINT_FIRST = "hint_first"
MEASURES = (*DURATIONS, *STRUGGLES, GAP, HINT_FIRST)
COLUMNS = ("time", "start_time", *DURATIONS, *STRUGGLES)
_LONGEST = 600  # Seconds or tries. Beyond it, a value tells of a break or a fault.


class Scope(IntEnum):
    """A way in which an earlier row can be like the present one."""

    OVERALL = 0
    UNIT = 1
    SECTION = 2
    KC = 3
    KC_SET = 4
    WIDE_SERIES = 5
    SERIES = 6
    """Problems whose names differ only in the last character, or two. They often share a template."""
    PROBLEM = 7
    STEP_NAME = 8
    STEP = 9


class Members(NamedTuple):
    """The groups that each task is in, such as its problem and its KCs. A task is a step with its KCs."""

    starts: NDArray[np.int64]
    """Where each task's entries begin, and last where they end."""
    group: NDArray[np.int64]
    scope: NDArray[np.int64]
    """The place of the group's scope among those in use."""
    weight: NDArray[np.float64]
    """A task's weights in one scope add up to 1."""
    groups: int


class Rows(NamedTuple):
    student: NDArray[np.int32]
    step: NDArray[np.int32]
    task: NDArray[np.int32]
    correct: NDArray[np.uint8]
    started: NDArray[np.float64]
    """Seconds, or NaN."""
    ended: NDArray[np.float64]
    """Later after an error, so no row may be told its own."""


@dataclass(frozen=True, eq=False)
class Inputs:
    rows: Rows
    students: int
    steps: int
    task_steps: Integers
    memberships: dict[Scope, tuple[Integers, Integers]]
    """Tasks, and beside each a group that it is in."""
    earlier_rows: Floats
    earlier_rows_of_kcs: Floats
    """Of the row's student, as ln(1 + count)."""
    measures: dict[str, Floats]
    """Those that the log has, as ln(1 + value)."""

    def distinct_scopes(self) -> tuple[Scope, ...]:
        """Without those that group the tasks as another does, like problems that have one step each."""
        kept: dict[Scope, Integers] = {}
        for scope in (Scope.OVERALL, Scope.STEP, Scope.KC_SET, Scope.PROBLEM, *Scope):
            groups = self.memberships[scope][1]
            if scope is Scope.STEP or not any(_same_grouping(groups, other) for other in kept.values()):
                kept[scope] = groups
        return tuple(sorted(kept))

    def members(self, scopes: tuple[Scope, ...]) -> Members:
        tasks, groups = zip(*(self.memberships[scope] for scope in scopes), strict=True)
        offsets = np.cumsum([0, *(int(each.max()) + 1 for each in groups)])
        task = np.concatenate(tasks)
        order = np.argsort(task, kind="stable")
        return Members(
            np.searchsorted(task[order], np.arange(len(self.task_steps) + 1)),
            np.concatenate([each + at for each, at in zip(groups, offsets, strict=False)])[order],
            np.repeat(np.arange(len(scopes)), [len(each) for each in tasks])[order],
            np.concatenate([1 / np.bincount(each)[each] for each in tasks])[order],
            int(offsets[-1]),
        )

    def measured(self, names: tuple[str, ...], rows: Integers) -> Floats:
        """These rows by these measures, with NaN where the log has none."""
        values = np.full((len(rows), len(names)), np.nan, np.float32)
        for place, name in enumerate(names):
            if name in self.measures:
                values[:, place] = self.measures[name].take(rows)
        return values

    def varying_measures(self, training: Mask) -> tuple[str, ...]:
        known = {name: each[training & ~np.isnan(each)] for name, each in self.measures.items()}
        if "duration" in known:
            known.pop(GAP, None)
        return tuple(name for name, each in known.items() if len(each) and each.min() < each.max())


def on_log_scale(measures: NDArray[np.float64]) -> Floats:
    return np.log1p(np.minimum(np.maximum(measures, 0), _LONGEST)).astype(np.float32)


def inputs_of(data: Design) -> Inputs:
    return data.derived("boosted inputs", lambda: _arrange(data))


def _arrange(data: Design) -> Inputs:
    sets = data.data.row_sets.view(np.int32)
    tasks = group_rows(data.step, sets)
    examples = tasks.first_rows()
    rows = Rows(
        data.student.copy(),
        data.step.copy(),
        tasks.of_row.copy(),
        data.correct.copy(),
        _numbers(data, "start_time"),
        _numbers(data, "time"),
    )
    present = [name for name in (*DURATIONS, *STRUGGLES) if name in data.log.rows.column_names]
    measures = {name: _numbers(data, name) for name in present}
    if "time" in data.log.rows.column_names:
        gaps = np.diff(rows.ended, prepend=np.nan)
        measures[GAP] = np.where(run_starts(rows.student), np.nan, gaps)
    measures[HINT_FIRST] = 1.0 * (data.log.column("outcome").take(data.rows) == Outcome.HINT.value)
    return Inputs(
        rows,
        len(data.log.students),
        len(data.log.steps),
        data.step[examples],
        _memberships(data, data.step[examples], sets[examples]),
        np.log1p(count_earlier(rows.student), dtype=np.float32),
        np.log1p(count_earlier(rows.student, sets), dtype=np.float32),
        {name: on_log_scale(each) for name, each in measures.items()},
    )


def _memberships(data: Design, steps: Integers, sets: Integers) -> dict[Scope, tuple[Integers, Integers]]:
    tasks, groups = np.arange(len(steps)), groups_of_steps(data.log.steps, steps) | {Scope.KC_SET: sets}
    sizes, kcs = data.model.kcs_of(sets) if data.model else (np.ones_like(tasks), sets)
    return {scope: (tasks, each) for scope, each in groups.items()} | {Scope.KC: (tasks.repeat(sizes), kcs)}


def groups_of_steps(table: pa.Table, steps: Integers) -> dict[Scope, Integers]:
    """The group of each of these steps of the table, in the scopes that do not depend on KCs."""
    section, problem, name = (
        Coded.of(table[column].combine_chunks()).codes[steps] for column in ("hierarchy", "problem", "name")
    )
    series, wide_series = (
        Coded.of(pc.utf8_slice_codeunits(table["problem"].combine_chunks(), 0, -cut)).codes[steps]
        for cut in (1, 2)
    )
    _, examples, section = np.unique(section, return_index=True, return_inverse=True)
    levels = table["levels"].take(steps[examples]).to_pylist()
    units = np.unique([str(each[:-1]) for each in levels], return_inverse=True)[1]
    return {
        Scope.OVERALL: np.zeros(len(steps), np.int64),
        Scope.UNIT: units[section],
        Scope.SECTION: section,
        Scope.WIDE_SERIES: group_rows(section, wide_series).of_row,
        Scope.SERIES: group_rows(section, series).of_row,
        Scope.PROBLEM: group_rows(section, problem).of_row,
        Scope.STEP_NAME: group_rows(section, name).of_row,
        Scope.STEP: steps,
    }


def _same_grouping(a: Integers, b: Integers) -> bool:
    return len(a) == len(b) and count_distinct(a) == count_distinct(b) == group_rows(a, b).count


def _numbers(data: Design, name: str) -> NDArray[np.float64]:
    """A column in the design's rows, with times in seconds, and NaN where it is blank or absent."""
    if name not in data.log.rows.column_names:
        return np.full(len(data), np.nan)
    column = data.log.rows[name].take(data.rows)
    if pa.types.is_timestamp(column.type):
        return (column.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return column.cast(pa.float64()).to_numpy().copy()
