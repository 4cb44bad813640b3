"""Part of a log, chosen by student, class, school, condition, hierarchy level, problem or date."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.dates import Dates, dates_in_words, within_dates
from studentmodels.data.hierarchy import level_names
from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import assign_rows, pool_sets
from studentmodels.data.labels import label_column
from studentmodels.data.log import Log
from studentmodels.data.report import ImportReport
from studentmodels.errors import InputError
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, count_distinct
from studentmodels.support.wording import counted, first_of, quoted

Choices = Mapping[str, Collection[str]]
"""Values by field, such as `{"class": ["A", "B"], "Level (Unit)": ["Area"]}`."""

LABEL_FIELDS = ("class", "school", "condition")


@dataclass(frozen=True)
class SampleCounts:
    rows: int
    observations: int
    students: int
    steps: int


def sample_fields(log: Log) -> dict[str, dict[str, int]]:
    """The fields that can be filtered on, each with the number of rows for each of its values."""
    listed = {}
    for field, column in _field_columns(log).items():
        column = column.sorted()
        listed[field] = dict(zip(column.values.to_pylist(), np.bincount(column.codes).tolist(), strict=True))
    return listed


def count_sample(
    log: Log, *, keep: Choices | None = None, drop: Choices | None = None, dates: Dates | None = None
) -> SampleCounts:
    chosen = _choose_rows(log, _as_lists(keep), _as_lists(drop)) & within_dates(log, dates)
    students, steps = (count_distinct(log.column(name)[chosen]) for name in ("student", "step"))
    graded = int(np.count_nonzero(log.graded() & chosen))
    return SampleCounts(int(np.count_nonzero(chosen)), graded, students, steps)


def take_sample(
    log: Log, *, keep: Choices | None = None, drop: Choices | None = None, dates: Dates | None = None
) -> Log:
    """The rows that have one of the values of every field in `keep` and none in `drop`, within `dates`.

    It has the log's KC models, and gives the figures of a file that holds only these rows.
    """
    chosen = _choose_rows(log, _as_lists(keep), _as_lists(drop)) & within_dates(log, dates)
    if not chosen.any():
        raise InputError("No row passes these filters.")
    rows, used = log.rows.filter(chosen).combine_chunks(), {}
    for name in ("student", "step", "file_order"):
        present = np.bincount(codes := rows[name].to_numpy()) > 0
        used[name] = np.flatnonzero(present)
        renumbered = (np.cumsum(present, dtype=np.int32) - 1).take(codes)
        rows = rows.set_column(rows.column_names.index(name), name, pa.array(renumbered))
    models = [
        _restrict(model, chosen, used["step"], rows["step"].to_numpy()) for model in log.kc_models.values()
    ]
    notes = [
        *_describe_filters(_as_lists(keep), _as_lists(drop)),
        *([f"Kept only the rows {days}."] if (days := dates_in_words(dates)) else []),
        f"Kept {len(rows):,} of {counted(len(log.rows), 'row')}.",
        *(
            f"Skipped {quoted(model.name)}, which has no KC in this sample."
            for model in models
            if not model.kcs
        ),
    ]
    return Log(
        rows,
        log.students.take(used["student"]),
        log.steps.take(used["step"]).combine_chunks(),
        {model.name: model for model in models if model.kcs},
        ImportReport(log.report.file, "sample", len(log.rows), tuple(notes)),
    )


def _as_lists(choices: Choices | None) -> dict[str, list[str]]:
    """One value may stand without a list around it."""
    return {
        field: [values] if isinstance(values, str) else list(map(str, values))
        for field, values in (choices or {}).items()
    }


def _describe_filters(keep: Choices, drop: Choices) -> list[str]:
    """A sentence for each filter. Students are counted, not named."""
    sentences = []
    for verb, choices in (("Kept only", keep), ("Left out", drop)):
        for field, values in choices.items():
            if field == "student":
                sentences.append(f"{verb} {counted(len(set(values)), 'student')}.")
            else:
                named = first_of([quoted(value) for value in list(values)[:10]], len(values))
                sentences.append(f"{verb} {field} {named}.")
    return sentences


def _field_columns(log: Log) -> dict[str, Coded]:
    columns = {"student": Coded(log.column("student"), log.students)}
    columns |= {name: label_column(log, name) for name in LABEL_FIELDS if name in log.rows.column_names}
    of_steps = level_names(log.steps) | {"problem": log.steps["problem"].combine_chunks()}
    return columns | {field: Coded.of(texts)[log.column("step")] for field, texts in of_steps.items()}


def _choose_rows(log: Log, keep: Choices, drop: Choices) -> NDArray[np.bool_]:
    columns, chosen = _field_columns(log), np.ones(len(log.rows), np.bool_)
    for wanted, choices in ((True, keep), (False, drop)):
        for field, values in choices.items():
            if field not in columns:
                raise InputError(f"Cannot filter on {quoted(field)}. This log has: {', '.join(columns)}.")
            column = columns[field]
            listed = pa.array(values, pa.string())
            # A mistyped name would otherwise leave a test account in, unnoticed.
            if len(unknown := listed.filter(pc.invert(pc.is_in(listed, column.values)))):
                raise InputError(f"This log has no {field} {quoted(unknown[0].as_py())}.")
            chosen &= (pc.is_in(column.values, listed).to_numpy(zero_copy_only=False) == wanted)[column.codes]
    return chosen


def _restrict(model: KCModel, chosen: NDArray[np.bool_], steps: Integers, row_steps: Integers) -> KCModel:
    """With only the KCs that the sample uses."""
    if model.by_step:
        return pool_sets(model, len(steps), np.arange(len(steps)), model.assigned[steps])
    sets, row_sets = np.unique(model.assigned[chosen], return_inverse=True)
    kept = pool_sets(model, len(sets), np.arange(len(sets)), sets)
    return assign_rows(kept, kept.assigned[row_sets], row_steps, len(steps))
