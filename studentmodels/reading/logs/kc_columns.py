"""KC models from the `KC (…)` columns of a file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.data.kc_model import KC_SEPARATOR, KCModel
from studentmodels.data.kc_sets import assign_rows, model_from_pairs, pool_sets
from studentmodels.data.log import Outcome
from studentmodels.reading.kc_cells import separate_kcs
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.mapping import MappingNeededError
from studentmodels.reading.logs.ordering import Rows
from studentmodels.reading.logs.repeats import Merged
from studentmodels.reading.logs.steps import NO_STEP
from studentmodels.reading.tables.headings import split_family
from studentmodels.reading.tables.spellings import BLANK_LABELS
from studentmodels.support.caching import cached_property
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import (
    Groups,
    Integers,
    Selection,
    count_earlier,
    group_rows,
    last_of_each,
    look_up,
)
from studentmodels.support.wording import quoted

_BLANKS = pa.array(list(BLANK_LABELS), pa.string())
_MOST_SETS_COMPARED = 10


def _model_columns(cells: Cells, name: str, notes: list[str]) -> Sequence[Coded]:
    """With `~~` between KCs. In DataShop's own columns, any other mark is part of a name."""
    positions, separator = cells.fields.kc_models[name], cells.fields.settings.kc_separator
    columns, heading = [cells.text(at) for at in positions], cells.table.header.headings[positions[0]]
    if not separator and not cells.fields.layout.single_attempts and split_family(heading)[0] == "kc":
        return columns

    def ask(doubt: str) -> MappingNeededError:
        cause = f"In {quoted(heading)}, {doubt} Set kc_separator in a mapping to that mark, or to “none”."
        return MappingNeededError(str(cells.table.source.error(cause)), key="kc_separator")

    return separate_kcs(columns, name, separator, notes, ask)


def read_kc_sets(whole: Sequence[Coded], name: str, chosen: Selection) -> KCModel:
    """A model with a set for each chosen row: the KCs of all the model's columns."""
    columns = [column[chosen] for column in whole]
    groups = group_rows(*(column.codes for column in columns))
    example = groups.first_rows()
    lists = pc.split_pattern(pa.concat_arrays([each[example].texts() for each in columns]), KC_SEPARATOR)
    kcs = Coded.of(pc.utf8_trim_whitespace(lists.flatten()))
    named = ~pc.is_in(kcs.values, _BLANKS).to_numpy(zero_copy_only=False).take(kcs.codes)
    owners = pc.list_parent_indices(lists).to_numpy()[named] % max(groups.count, 1)
    model = model_from_pairs(name, groups.count, owners, kcs[named])
    return replace(model, assigned=look_up(model.assigned, groups.of_row), by_step=False)


def check_set_sizes(cells: Cells, model: KCModel, sets: Integers, sources: Integers) -> None:
    """`sets` are those of the file's rows `sources`."""
    sizes, limit = np.diff(model.set_starts), cells.table.source.limits.kcs_per_step
    if sizes.max(initial=0) > limit:
        row = sources[sets == sizes.argmax()].min()
        cause = f"The step has {sizes.max():,} KCs, which is more than the limit of {limit:,}."
        raise cells.error(cause, row, cells.fields.kc_models[model.name][0])


def empty_model_note(name: str) -> str:
    return f"Skipped the KC model {quoted(name)}, which gives no step a KC."


def _group_by_sets(own: Integers, attempts: Integers, added: Integers) -> Groups:
    """Groups attempts that have the same set of their own, and the same sets `added` in the same order."""
    turns = count_earlier(attempts)
    if turns.max() >= _MOST_SETS_COMPARED:
        return Groups(np.arange(len(own), dtype=np.int32), len(own))
    kinds = own.astype(np.int64)
    for turn in range(turns.max() + 1):
        now = np.flatnonzero(turns == turn)
        kinds[attempts[now]] = kinds.max() + 1 + group_rows(kinds[attempts[now]], added[now]).of_row
    return group_rows(kinds)


class LogModels:
    """Reads the KC models of a log, given its file's rows (`logged`) and its own (`rows`)."""

    def __init__(self, cells: Cells, logged: Rows, rows: Rows, merged: Merged, steps: int) -> None:
        self._merged = merged
        self._cells, self._logged, self._rows, self._steps = cells, logged, rows, steps

    def read(self, name: str, notes: list[str]) -> KCModel:
        columns = _model_columns(self._cells, name, notes)
        if all(self._is_constant_within_steps(column.codes) for column in columns):
            model = replace(read_kc_sets(columns, name, self._example), by_step=True)
        else:
            rolls_up = self._cells.fields.layout.rolls_up
            model = self._pooled(columns, name) if rolls_up else self._of_attempts(columns, name)
            model = assign_rows(model, model.assigned, self._rows["step"], self._steps)
        sources = self._example if model.by_step else self._rows["source"]
        check_set_sizes(self._cells, model, model.assigned, sources)
        return model

    def _of_attempts(self, columns: Sequence[Coded], name: str) -> KCModel:
        """Each row's own KCs, and those of the rows merged into it."""
        sources = self._rows["source"]
        listed = read_kc_sets(columns, name, np.append(sources, self._merged.sources))
        if not len(self._merged.sources):
            return listed
        places = np.empty(len(self._cells), np.intp)
        places[sources] = np.arange(len(sources))
        attempts, (own, added) = places[self._merged.into], np.split(listed.assigned, [len(sources)])
        # Most attempts list the same KCs as many others, so only one of each kind is pooled.
        kinds = _group_by_sets(own, attempts, added)
        examples, kind = kinds.first_rows(), kinds.of_row[attempts]
        chosen = np.flatnonzero(examples.take(kind) == attempts)
        owners = np.concatenate([np.arange(kinds.count), kind[chosen]])
        pooled = pool_sets(listed, kinds.count, owners, np.append(own[examples], added[chosen]))
        return replace(pooled, assigned=look_up(pooled.assigned, kinds.of_row))

    def _is_constant_within_steps(self, codes: Integers) -> bool:
        return np.array_equal(look_up(codes[self._example], self._row_steps), codes[self._with_step])

    @cached_property
    def _example(self) -> Integers:
        """One of the file's rows for each step."""
        return last_of_each(self._rows["source"], self._rows["step"], self._steps)

    @cached_property
    def _with_step(self) -> Selection:
        named = self._logged["step"] != NO_STEP
        return slice(None) if named.all() else named

    @cached_property
    def _row_steps(self) -> Integers:
        return self._logged["step"][self._with_step]

    @cached_property
    def _pools(self) -> tuple[Groups, Integers]:
        """The transactions of each student and step, and those of them whose KCs count."""
        pools = group_rows(self._logged["student"], self._logged["step"])
        correct = self._logged["outcome"] == Outcome.CORRECT.value
        solved = np.zeros(pools.count, np.bool_)
        solved[pools.of_row[correct]] = True
        return pools, np.flatnonzero((correct | ~solved[pools.of_row]) & (self._logged["step"] != NO_STEP))

    def _pooled(self, columns: Sequence[Coded], name: str) -> KCModel:
        """A student's KCs for a step are those of the correct transactions, or of all if none is correct."""
        pools, counting = self._pools
        logged = read_kc_sets(columns, name, counting)
        check_set_sizes(self._cells, logged, logged.assigned, counting)
        pooled = pool_sets(logged, pools.count, pools.of_row[counting], logged.assigned)
        return replace(pooled, assigned=pooled.assigned[pools.of_row[self._rows["source"]]], by_step=False)
