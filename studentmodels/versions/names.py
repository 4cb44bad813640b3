"""Gives the students and steps of two logs one numbering, by name."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.hierarchy import levels_of_steps, with_step_ids
from studentmodels.data.log import Log
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, count_earlier, group_rows, sort_order

ABSENT = -1
_NAME_PARTS = ("hierarchy", "problem", "name")


@dataclass(frozen=True, eq=False)
class Numbering:
    """The place of each log's students, or steps, in the sorted list of both logs'."""

    of_earlier: NDArray[np.int32]
    of_later: NDArray[np.int32]
    count: int

    @property
    def shared(self) -> int:
        return len(self.of_earlier) + len(self.of_later) - self.count

    def of_rows(self, earlier: Integers, later: Integers) -> NDArray[np.int32]:
        """The new numbers for a column of each log, end to end."""
        return np.append(self.of_earlier.take(earlier), self.of_later.take(later))


def all_students(earlier: Log, later: Log) -> tuple[pa.Array, Numbering]:
    ids = Coded.of(pa.concat_arrays([earlier.students, later.students])).sorted()
    of_earlier, of_later = np.split(ids.codes.astype(np.int32), [len(earlier.students)])
    return ids.values, Numbering(of_earlier, of_later, len(ids.values))


def all_steps(earlier: pa.Table, later: pa.Table) -> tuple[pa.Table, Numbering]:
    """A step that the files place at different depths of the hierarchy is one step, at the deeper place."""
    both = pa.concat_tables([each.select([*_NAME_PARTS, "levels"]) for each in (earlier, later)])
    parts = [Coded.of(both[part].combine_chunks()).sorted().codes for part in _NAME_PARTS]
    same = group_rows(*parts)
    spelled_as = same.first_rows().take(same.of_row)
    for shallow, deep in _at_other_depths(both, len(earlier), same.of_row, group_rows(*parts[1:]).of_row):
        spelled_as[shallow] = deep
    kept = np.flatnonzero(spelled_as == np.arange(len(both)))
    kept = kept[sort_order(*(part[kept] for part in parts))]
    places = np.empty(len(both), np.int32)
    places[kept] = np.arange(len(kept))
    of_earlier, of_later = np.split(places.take(spelled_as), [len(earlier)])
    steps = both.take(kept).combine_chunks()
    for own, numbers in ((earlier, of_earlier), (later, of_later)):
        if "step_id" in own.column_names:
            at = places_of(numbers, len(steps))
            steps = with_step_ids(
                steps, own["step_id"].combine_chunks().take(pa.array(at, mask=at == ABSENT))
            )
    return steps, Numbering(of_earlier, of_later, len(steps))


def places_of(numbers: Integers, count: int) -> Integers:
    """Where each of `count` numbers stands in `numbers`, or `ABSENT`."""
    places = np.full(count, ABSENT)
    places[numbers] = np.arange(len(numbers))
    return places


def _at_other_depths(
    both: pa.Table, split: int, whole_names: Integers, short_names: Integers
) -> list[tuple[int, int]]:
    """Pairs of a step and its twin with more levels, where only one file has some level at all."""
    titles = [
        set(pc.list_flatten(levels).combine_chunks().field("title").unique().to_pylist())
        for levels in (both["levels"][:split], both["levels"][split:])
    ]
    if titles[0] == titles[1]:
        return []
    alone = np.flatnonzero(np.bincount(whole_names)[whole_names] == 1)
    levels = dict(zip(alone.tolist(), map(set, levels_of_steps(both.take(alone))), strict=True))
    shared_titles = titles[0] & titles[1]
    namesakes: dict[tuple[int, frozenset[tuple[str, str]]], list[int]] = {}
    for step, own in levels.items():
        shared_levels = frozenset(level for level in own if level[0] in shared_titles)
        namesakes.setdefault((short_names[step], shared_levels), []).append(step)
    twins = (steps for steps in namesakes.values() if len(steps) == 2 and steps[0] < split <= steps[1])
    return [
        (old, new) if levels[old] <= levels[new] else (new, old)
        for old, new in twins
        if levels[old] <= levels[new] or levels[new] <= levels[old]
    ]


def pair_off(split: int, *keys: Integers) -> Integers:
    """For each place from `split` on, the one before `split` with the same keys, or `ABSENT`.

    Where keys repeat, the first goes with the first, the second with the second, and so on.
    """
    groups = group_rows(*keys)
    left, right = np.split(groups.of_row, [split])
    is_wanted = np.zeros(groups.count, np.bool_)
    is_wanted[right] = True
    candidates = np.flatnonzero(is_wanted.take(left))
    candidates = candidates[sort_order(left[candidates])]
    sizes = np.bincount(left[candidates], minlength=groups.count)
    turn = count_earlier(right)
    found = turn < sizes[right]
    partners = np.full(len(right), ABSENT)
    partners[found] = candidates[((np.cumsum(sizes) - sizes)[right] + turn)[found]]
    return partners
