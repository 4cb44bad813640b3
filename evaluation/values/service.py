"""A fitted KC model's parameters."""

import pandas as pd
import pyarrow as pa
from django.http import StreamingHttpResponse

from evaluation.runs.results import load_result, shown_result
from evaluation.web.downloads import streamed
from registry.memory import remembered
from registry.models import KCModel
from studentmodels.curves.withholding import without_small_groups
from studentmodels.exporting.delimited import delimited
from studentmodels.fitting.parameters import ModelValues, model_values

_BYTES_PER_ROW = 300


def values_of(model: KCModel) -> ModelValues:
    """As far as the user for whom its dataset was found may see them."""
    key, fewest = ("values", shown_result(model).estimates_file.name), model.dataset.fewest_students
    whole = remembered(key, lambda: model_values(load_result(model)), _size)
    if model.dataset.can_edit:
        return whole
    return remembered((*key, fewest), lambda: without_small_groups(whole, load_result(model), fewest), _size)


def _size(values: ModelValues) -> int:
    return (len(values.kcs) + len(values.students)) * _BYTES_PER_ROW


def records(table: pd.DataFrame) -> list[dict]:
    """With None for NaN."""
    return pa.Table.from_pandas(table, preserve_index=False).to_pylist()


def download(model: KCModel, table: str) -> StreamingHttpResponse:
    """`table` is `kcs` or `students`."""
    rows = pa.Table.from_pandas(getattr(values_of(model), table), preserve_index=False)
    return streamed(delimited(rows.column_names, [rows], ","), model.file_stem, f"{table}.csv")
