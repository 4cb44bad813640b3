"""A log's columns of text: condition, class, school and custom fields."""

import numpy as np
import pyarrow as pa

from studentmodels.data.log import Log
from studentmodels.support.coded import Coded


def label_column(log: Log, name: str) -> Coded:
    """A condition, class, school or custom field, with blank text where a row has none."""
    column = log.rows[name].combine_chunks()
    values = pa.concat_arrays([column.dictionary, pa.array([""])])
    return Coded(column.indices.cast(pa.int32()).fill_null(len(values) - 1).to_numpy(), values)


def step_fields(log: Log) -> dict[str, Coded]:
    """The custom fields that tell steps apart and never vary within one, with each step's value."""
    steps, fields = log.column("step"), {}
    for name in log.rows.column_names:
        if name.startswith("CF ("):
            rows = label_column(log, name).sorted()
            codes = np.zeros(len(log.steps), np.int32)
            codes[steps] = rows.codes
            field = Coded(codes, rows.values)
            if len(field.values) > 1 and np.array_equal(codes[steps], rows.codes):
                fields[name] = field
    return fields
