"""The columns that were read from a file, still able to say where a bad value stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from studentmodels.errors import InputError
from studentmodels.reading.tables.column_parser import (
    Column,
    Expected,
    TextTable,
    as_text,
    as_written,
    blank_cells,
)
from studentmodels.reading.tables.dialect import Header
from studentmodels.reading.tables.source import Source
from studentmodels.support.coded import Coded
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.wording import counted, quoted

_ONLY_TEXT = Expected()


@dataclass(frozen=True, eq=False)
class Columns:
    table: TextTable
    columns: dict[int, Column]
    """By position in the file."""
    file_rows: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.file_rows)

    def text(self, at: int) -> Coded:
        return as_text(self.columns[at])

    def without(self, rows: NDArray[np.bool_]) -> Self:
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
        if bad_values.any():
            self.refuse_rows(at, bad_values[self.text(at).codes], cause)

    def refuse_rows(self, at: int, bad_rows: NDArray[np.bool_], cause: str) -> None:
        if bad_rows.any():
            row = int(bad_rows.argmax())
            text = as_written(self.columns[at][row : row + 1]).texts()[0].as_py()
            raise self.error(f"{quoted(text)} {cause}", row, at)


def read_columns(
    source: Source,
    header: Header,
    positions: Sequence[int],
    notes: list[str],
    *,
    required: Sequence[int] = (),
    expected: Expected = _ONLY_TEXT,
    progress: Progress = ignore_progress,
) -> Columns:
    """Leaves out empty rows and repeated headings. A row may end early, after the `required` columns."""
    required = required or positions[:1]
    table = TextTable(source, header, positions, expected, max(required) + 1)
    columns = table.read(progress)
    first = as_written(columns[required[0]])
    cells = Columns(table, columns, np.arange(len(first.codes), dtype=np.int32))
    if table.short_rows:
        notes.append(f"Read the missing last cells of {counted(table.short_rows, 'short line')} as blank.")
    empty = first.equals("")
    for column in columns.values() if empty.any() else ():
        empty &= blank_cells(column)
    telling = required if len(required) > 1 else [at for at in columns if at not in expected.times]
    # Numbered columns, as a bare frame has them, can equal a row by chance.
    headings = np.full(len(cells), not all(header.headings[at].isdigit() for at in telling))
    for at in telling:
        if headings.any():
            headings &= as_written(columns[at]).equals(header.headings[at])
    if headings.any():
        notes.append(f"Left out {counted(int(headings.sum()), 'repeat')} of the line of headings.")
    cells = cells.without(empty | headings)
    if not len(cells):
        raise source.error("There are no rows below the headings.", header.line)
    return cells
