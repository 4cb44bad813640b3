"""A fitted KC model's parameters."""

import pandas as pd
import pyarrow as pa
from django.http import StreamingHttpResponse

from evaluation.runs.learning import evidence_key, evidence_of
from evaluation.runs.results import load_result, shown_run
from evaluation.web.downloads import streamed
from registry.memory import remembered
from registry.models import KCModel
from studentmodels.curves.withholding import without_small_groups
from studentmodels.exporting.delimited import delimited
from studentmodels.models import AFM
from studentmodels.runs.values import ModelValues, model_values

_BYTES_PER_ROW = 300


def values_of(model: KCModel, statistical_model: str) -> ModelValues:
    """As far as the user for whom its dataset was found may see them."""
    key, fewest = (
        ("values", model.pk, evidence_key(model), shown_run(model, statistical_model).estimates_file.name),
        model.dataset.fewest_students,
    )
    whole = remembered(
        key,
        lambda: model_values(load_result(model, statistical_model), evidence_of(model, statistical_model)),
        _size,
    )
    if model.dataset.can_edit:
        return whole
    return remembered(
        (*key, fewest),
        lambda: without_small_groups(whole, load_result(model, statistical_model), fewest),
        _size,
    )


def _size(values: ModelValues) -> int:
    return (len(values.kcs) + len(values.students)) * _BYTES_PER_ROW


def records(table: pd.DataFrame) -> list[dict]:
    """With None for NaN."""
    return pa.Table.from_pandas(table, preserve_index=False).to_pylist()


def download(model: KCModel, table: str, statistical_model: str) -> StreamingHttpResponse:
    """`table` is `kcs` or `students`."""
    rows = pa.Table.from_pandas(getattr(values_of(model, statistical_model), table), preserve_index=False)
    prefix = "" if statistical_model == AFM.name else f"{statistical_model}-"
    return streamed(delimited(rows.column_names, [rows], ","), model.file_stem, f"{prefix}{table}.csv")
