"""From pyKT's row of lists for each student to a row for each answer."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.reading.logs.cells import Cells
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, expand_ranges

_PADDING = "-1"


def with_lists_unpacked(cells: Cells) -> Cells:
    roles = dict(cells.fields.roles)
    lengths = _lengths(cells.role("outcome"))
    cells.table.source.check_answers(int(lengths.sum()))
    rows = np.repeat(np.arange(len(cells)), lengths)
    listed = {at for role, at in roles.items() if role != "student"}
    listed |= {at for positions in cells.fields.kc_models.values() for at in positions}
    columns = {
        at: _unpacked(cells, at, lengths) if at in listed else cells.text(at)[rows] for at in cells.columns
    }
    if "problem" not in roles or columns[roles["problem"]].equals("").all():
        roles["problem"] = next(
            (at for each in cells.fields.kc_models.values() for at in each), roles["outcome"]
        )
        if roles["problem"] == roles["outcome"]:
            raise cells.table.source.error("There are neither questions nor concepts.")
    # A window's earlier answers are masked, and are in another row too.
    padding = columns[roles["outcome"]].equals(_PADDING)
    if "mask" in roles:
        padding |= columns[roles.pop("mask")].equals(_PADDING)
    # pyKT lists an answer once for each of its concepts.
    if "repeat" in roles and (again := columns[roles.pop("repeat")].equals("1")).any():
        roles["order"] = len(cells.table.header.headings)
        columns[roles["order"]] = Coded.of(pa.array(np.cumsum(~again & ~padding)).cast(pa.string()))
    unpacked = Cells(cells.table, dict(columns), cells.file_rows[rows], replace(cells.fields, roles=roles))
    return unpacked.without(padding)


def _lengths(column: Coded) -> Integers:
    return (pc.count_substring(column.values, ",").to_numpy() + 1).take(column.codes)


def _unpacked(cells: Cells, at: int, lengths: Integers) -> Coded:
    """A cell that is blank or `NA` stands for a blank beside each answer."""
    column = cells.text(at)
    absent = column.equals("") | column.equals("NA")
    lists = pc.split_pattern(column.values, ",")
    if (uneven := (pc.list_value_length(lists).to_numpy().take(column.codes) != lengths) & ~absent).any():
        raise cells.error("The list is not as long as that of the responses.", int(uneven.argmax()), at)
    entries = Coded.concatenate([Coded.of(lists.flatten()), Coded.of(pa.array([""]))])
    places = expand_ranges(lists.offsets.to_numpy()[column.codes], lengths)
    places[np.repeat(absent, lengths)] = len(entries.codes) - 1
    return entries[places]
