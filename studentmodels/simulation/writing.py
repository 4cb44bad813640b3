"""Writes simulated logs in DataShop's two layouts, tab-separated, and gzipped for `.gz`."""

from collections.abc import Iterator
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.data.hierarchy import level_names
from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import BUILT_IN_MODELS
from studentmodels.data.log import Log, Outcome
from studentmodels.exporting import save, student_steps_file
from studentmodels.exporting.kc_models import kc_columns
from studentmodels.exporting.student_steps import (
    Batch,
    headed,
    row_batches,
    sets_of_rows,
    tab_separated,
    text_columns,
)
from studentmodels.reading.logs.layouts import TRANSACTIONS
from studentmodels.support.grouping import Integers, count_earlier

_OUTCOMES = pa.array([outcome.name for outcome in Outcome])


def write_student_steps(log: Log, path: str | PathLike[str]) -> None:
    """With every KC model but the two that reading adds, and any texts."""
    save(student_steps_file(log, _own_models(log), with_texts=True), path)


def write_transactions(log: Log, path: str | PathLike[str]) -> None:
    """A row's errors and hints become transactions between its first and last times."""
    levels = level_names(log.steps)
    kcs = [(model, column) for model in _own_models(log) for column in kc_columns(model)]

    def batches() -> Iterator[Batch]:
        for places in row_batches(log):
            of_row, attempts = _transactions(log.rows.take(places))
            places = places[of_row]
            rows = log.rows.take(places)
            columns = {name: rows[name] for name in rows.column_names} | attempts
            yield (
                headed(TRANSACTIONS, log, columns)
                + text_columns(log, places)
                + [(heading, names.take(rows["step"])) for heading, names in levels.items()]
                + [
                    (f"KC ({model.name})", column.take(rows["step"] if model.by_step else places))
                    for model, column in kcs
                ]
            )

    save(tab_separated(batches()), path)


def answer_table(log: Log) -> pa.Table:
    """As answer logs have it: an item for each step, and a row for each KC of the log's first model."""
    kcs = pa.array(_own_models(log)[0].set_names()).take(
        sets_of_rows(log, _own_models(log)[0], np.arange(len(log.rows)))
    )
    attempts = pc.list_parent_indices(kcs)
    rows = log.rows.take(attempts)
    correct = pc.equal(rows["outcome"], Outcome.CORRECT.value).cast(pa.int8())
    return pa.table(
        {
            "order": attempts,
            "student": log.students.take(rows["student"]),
            "item": rows["step"],
            "correct": correct,
            "answer": correct,
            "time": rows["time"],
            "response_time": pc.round(pc.multiply(rows["first_duration"], 1000)).cast(pa.int64()),
            "kc": kcs.flatten(),
        }
    )


def _transactions(rows: pa.Table) -> tuple[Integers, dict[str, pa.Array]]:
    """The row of each transaction, and the columns in which it differs from its row."""
    if "corrects" not in rows.column_names:
        return np.arange(len(rows)), {"outcome": _OUTCOMES.take(rows["outcome"])}
    incorrects, hints, corrects = (rows[name].to_numpy() for name in ("incorrects", "hints", "corrects"))
    counts = np.maximum(incorrects + hints + corrects, 1)
    row = np.repeat(np.arange(len(rows)), counts)
    attempt, first = count_earlier(row), rows["outcome"].to_numpy()[row]
    of_first_kind = np.where(first == Outcome.HINT, hints[row], incorrects[row])
    outcome = np.select(
        [(attempt == 0) | (attempt < of_first_kind), attempt < (incorrects + hints)[row]],
        [first, np.where(first == Outcome.HINT, Outcome.INCORRECT, Outcome.HINT)],
        Outcome.CORRECT,
    )
    began, ended = (rows[name].to_numpy().astype("datetime64[s]")[row] for name in ("first_time", "end_time"))
    time = began + (ended - began) * attempt // np.maximum(counts[row] - 1, 1)
    gap = (time - np.roll(time, 1)).astype(np.float32)
    return row, {
        "outcome": _OUTCOMES.take(outcome),
        "time": pa.array(time),
        "duration": pa.array(np.where(attempt == 0, rows["first_duration"].to_numpy()[row], gap)),
        "attempt": pa.array(attempt + 1),
    }


def _own_models(log: Log) -> list[KCModel]:
    return [model for name, model in log.kc_models.items() if name not in BUILT_IN_MODELS]
