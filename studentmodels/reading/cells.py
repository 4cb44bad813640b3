from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.errors import InputError
from studentmodels.reading.dialect import Header
from studentmodels.reading.layouts import Fields
from studentmodels.reading.source import Source
from studentmodels.reading.table import Column, TextTable
from studentmodels.support.coded import Coded
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.wording import counted, quoted


@dataclass(frozen=True, eq=False)
class Cells:
    """The columns of a file that matter, by position, still able to say where a bad value stands."""

    table: TextTable
    fields: Fields
    columns: dict[int, Column]
    file_rows: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.file_rows)

    def text(self, at: int) -> Coded:
        column = self.columns[at]
        assert isinstance(column, Coded)
        return column

    def role(self, role: str) -> Coded:
        """Blank throughout if the file has no such column."""
        if role in self.fields.roles:
            return self.text(self.fields.roles[role])
        return Coded(np.zeros(len(self), np.int8), pa.array([""]))

    def without(self, rows: NDArray[np.bool_]) -> "Cells":
        if not rows.any():
            return self
        kept = ~rows
        columns = {at: column[kept] for at, column in self.columns.items()}
        return replace(self, columns=columns, file_rows=self.file_rows[kept])

    def line(self, row: int) -> int:
        return self.table.line_of(int(self.file_rows[row]))

    def error(self, cause: str, row: int, at: int) -> InputError:
        headings = self.table.header.headings  # The columns made from a matrix have none.
        return self.table.source.error(
            cause, self.line(row), quoted(headings[at]) if at < len(headings) else None
        )

    def refuse(self, at: int, bad_values: NDArray[np.bool_], cause: str) -> None:
        """Raises for the first row, if any, that has one of the column's bad values."""
        column = self.text(at)
        if bad_values.any() and (bad_rows := bad_values[column.codes]).any():
            row = int(bad_rows.argmax())
            raise self.error(f"{quoted(column.values[column.codes[row]].as_py())} {cause}", row, at)


def read_fields(
    source: Source, header: Header, fields: Fields, notes: list[str], progress: Progress = ignore_progress
) -> Cells:
    """Leaves out empty rows and repeated headings."""
    needed = [
        fields.roles[role] for role in ("student", "problem", "step", "outcome") if role in fields.roles
    ]
    required = needed or fields.positions()[:1]
    repeated = {
        *fields.others,
        *(at for each in (*fields.labels.values(), *fields.kc_models.values()) for at in each),
    }
    as_times = [
        at for at in fields.times().values() if at not in repeated and at != fields.roles.get("skip_mark")
    ]
    table = TextTable(source, header, fields.positions(), as_times, max(required) + 1)
    columns = table.read(progress)
    first = columns[required[0]]
    assert isinstance(first, Coded)
    cells = Cells(table, fields, columns, np.arange(len(first.codes), dtype=np.int32))
    if table.short_rows:
        notes.append(f"Read the missing last cells of {counted(table.short_rows, 'short line')} as blank.")
    empty = first.equals("")
    for column in columns.values() if empty.any() else ():
        empty &= column.equals("") if isinstance(column, Coded) else np.isnat(column)
    telling = required if len(required) > 1 else [at for at in columns if at not in as_times]
    headings = np.ones(len(cells), np.bool_)
    for at in telling:
        if headings.any():
            headings &= cells.text(at).equals(header.headings[at])
    if headings.any():
        notes.append(f"Left out {counted(int(headings.sum()), 'repeat')} of the line of headings.")
    cells = cells.without(empty | headings)
    if not len(cells):
        raise source.error("There are no rows below the headings.", header.line)
    return cells
