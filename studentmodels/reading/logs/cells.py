"""A log's columns, by the role that each has."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from studentmodels.reading.logs.layouts import MATRIX, Fields
from studentmodels.reading.tables.column_parser import Expected, blank_cells
from studentmodels.reading.tables.columns import Columns, read_columns
from studentmodels.reading.tables.dialect import Header
from studentmodels.reading.tables.source import Source
from studentmodels.support.coded import Coded
from studentmodels.support.progress import Progress

_UNIT = re.compile(r"(?i)[-–—]*|\(\D*\)|\[\D*\]|m?s|m?secs?|(milli)?seconds|mins?|minutes|%")


@dataclass(frozen=True, eq=False)
class Cells(Columns):
    fields: Fields

    def role(self, role: str) -> Coded:
        """Blank throughout if the file has no such column."""
        if role in self.fields.roles:
            return self.text(self.fields.roles[role])
        return Coded(np.zeros(len(self), np.int8), pa.array([""]))


def read_fields(
    source: Source, header: Header, fields: Fields, notes: list[str], progress: Progress
) -> Cells:
    needed = [
        fields.roles[role] for role in ("student", "problem", "step", "outcome") if role in fields.roles
    ]
    read = read_columns(
        source,
        header,
        fields.positions(),
        notes,
        required=needed,
        expected=_expected(fields),
        progress=progress,
    )
    cells = Cells(read.table, read.columns, read.file_rows, fields)
    if len(cells) > 1 and _starts_with_units(cells):
        notes.append("Left out the row of units below the headings.")
        return cells.without(np.arange(len(cells)) == 0)
    return cells


def _starts_with_units(cells: Cells) -> bool:
    """Whether the first row holds only blanks, dashes and units. A student named `s` would have more rows."""
    for column in cells.columns.values():
        first = column[:1]
        if not (
            _UNIT.fullmatch(first.texts()[0].as_py()) if isinstance(first, Coded) else blank_cells(first)[0]
        ):
            return False
    students = cells.role("student")
    return bool(students[:1].equals("")[0] or np.count_nonzero(students.codes == students.codes[0]) == 1)


def _expected(fields: Fields) -> Expected:
    if fields.layout.holds_lists:
        return Expected(varied=[fields.roles["student"]], lists=fields.lists())
    texts = {at for each in (*fields.labels.values(), *fields.kc_models.values()) for at in each}
    texts |= {at for role, at in fields.roles.items() if role in ("skip_mark", "text")}
    times = {*fields.times().values()} - texts
    ids = {*fields.others, *fields.sequences, *(at for role, at in fields.roles.items() if role == "order")}
    items = [item.position for item in fields.items] if fields.layout is MATRIX else []
    return Expected(times, (times | ids) - texts, items, varied=times)
