"""A log's columns, by the role that each has."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from studentmodels.reading.logs.layouts import MATRIX, Fields
from studentmodels.reading.tables.column_parser import Expected
from studentmodels.reading.tables.columns import Columns, read_columns
from studentmodels.reading.tables.dialect import Header
from studentmodels.reading.tables.source import Source
from studentmodels.support.coded import Coded
from studentmodels.support.progress import Progress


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
    return Cells(read.table, read.columns, read.file_rows, fields)


def _expected(fields: Fields) -> Expected:
    if fields.layout.holds_lists:
        return Expected()
    texts = {at for each in (*fields.labels.values(), *fields.kc_models.values()) for at in each}
    texts |= {at for role, at in fields.roles.items() if role in ("skip_mark", "text")}
    times = {*fields.times().values()} - texts
    ids = {*fields.others, *fields.sequences, *(at for role, at in fields.roles.items() if role == "order")}
    items = [item.position for item in fields.items] if fields.layout is MATRIX else []
    return Expected(times, (times | ids) - texts, items)
