"""From pyKT's row of lists for each student to a row for each answer."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.tables.column_parser import as_written, whole_numbers
from studentmodels.reading.tables.lists import count_commas, split_lists
from studentmodels.reading.tables.text_bytes import trimmed
from studentmodels.support.coded import Coded, Uncoded
from studentmodels.support.grouping import Integers, expand_ranges

_PADDING = "-1"


def with_lists_unpacked(cells: Cells) -> Cells:
    roles = dict(cells.fields.roles)
    columns, lengths = _a_row_for_each_answer(cells)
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
    fields = replace(cells.fields, roles=roles)
    unpacked = Cells(cells.table, dict(columns), cells.file_rows.repeat(lengths), fields).without(padding)
    for at in fields.times().values():
        if (numbers := whole_numbers(as_written(unpacked.columns[at]).texts())) is not None:
            unpacked.columns[at] = numbers
    return unpacked


def _a_row_for_each_answer(cells: Cells) -> tuple[dict[int, Coded], Integers]:
    """The columns, and how many answers each row of the file had."""
    outcome, source, listed = cells.fields.roles["outcome"], cells.table.source, cells.fields.lists()
    responses = as_written(cells.columns[outcome])
    source.check_answers(count_commas(responses.values))  # Before any memory is spent on them.
    entries, starts = split_lists(responses.values)
    lengths = np.diff(starts).take(responses.codes)
    source.check_answers(int(lengths.sum()))
    columns = {}
    for at, column in cells.columns.items():
        if at in listed:
            split = (entries, starts) if at == outcome else split_lists(as_written(column).values)
            columns[at] = _unpacked(cells, at, *split, lengths)
        else:
            columns[at] = cells.text(at).repeat(lengths)
    return columns, lengths


def _unpacked(cells: Cells, at: int, entries: Uncoded, starts: Integers, lengths: Integers) -> Coded:
    """A cell that is blank or `NA` stands for a blank beside each answer."""
    column = as_written(cells.columns[at])
    absent = column.equals("") | column.equals("NA")
    if (uneven := (np.diff(starts).take(column.codes) != lengths) & ~absent).any():
        raise cells.error("The list is not as long as that of the responses.", int(uneven.argmax()), at)
    codes = entries.codes
    if absent.any() or not np.array_equal(column.codes, np.arange(len(column.values))):
        codes = codes.take(expand_ranges(starts[column.codes], lengths), mode="clip")
        codes[np.repeat(absent, lengths)] = len(entries.values) - 1
    unpacked = Uncoded(codes, trimmed(entries.values))
    return unpacked if at in cells.fields.times().values() else unpacked.coded()
