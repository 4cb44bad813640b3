"""The one pipeline from a file to a log: cells, values, steps, practice order, KC models."""

from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from studentmodels.grouping import Integers
from studentmodels.kc_model import KCModel
from studentmodels.kc_sets import SINGLE_KC, UNIQUE_STEP, single_kc_model, unique_step_model
from studentmodels.log import Log, Outcome
from studentmodels.progress import Progress, ignore_progress
from studentmodels.reading import values
from studentmodels.reading.cells import Cells, read_cells
from studentmodels.reading.kc_columns import LogModels, empty_model_note
from studentmodels.reading.layouts import COUNT_ROLES, LOG_LAYOUTS
from studentmodels.reading.limits import DEFAULT_LIMITS, Limits
from studentmodels.reading.ordering import Rows, in_time_order, select, step_times, without_repeats
from studentmodels.reading.roll_up import roll_up
from studentmodels.reading.source import Source
from studentmodels.reading.steps import NO_STEP, Steps, identify_steps
from studentmodels.reading.times import read_times
from studentmodels.report import ImportReport, counted

_PARSING_SHARE = 0.7
_MEASURES = ("time", "start_time", "first_time", "correct_time", "end_time", "duration", "first_duration")


def read_log(
    path: str | PathLike[str],
    *,
    name: str | None = None,
    progress: Progress = ignore_progress,
    limits: Limits = DEFAULT_LIMITS,
    day_first: bool | None = None,
) -> Log:
    """Reads a DataShop student-step or transaction export, plain or gzipped.

    `name` is what messages call the file. `day_first` settles dates such as 03/04/2024, and is needed only
    when the file does not settle them and the order of practice depends on it.
    """
    source = Source(Path(path), name or Path(path).name, limits)
    notes: list[str] = []
    cells = read_cells(source, LOG_LAYOUTS, notes, lambda share: progress(share * _PARSING_SHARE))
    rows_read = len(cells)
    cells = _with_students(cells, notes)
    steps = identify_steps(cells)
    if not len(steps.table):
        raise source.error("No row has a step name.")
    if stepless := int(np.count_nonzero(steps.of_row == NO_STEP)):
        notes.append(f"Left out {counted(stepless, 'row')} without a step name.")
    logged = _parse_values(cells, steps)
    progress(0.8)
    rows = _arrange_by_dates(cells, logged, steps, day_first, notes)
    _check_outcomes(cells, rows, notes)
    progress(0.9)
    models = _kc_models(cells, logged, rows, steps, notes, progress)
    students = cells.role("student")[rows["source"]].sorted()
    table = _as_table(cells, rows | {"student": students.codes})
    progress(1)
    report = ImportReport(source.name, cells.fields.layout.name, rows_read, tuple(notes))
    return Log(table, students.values, steps.table, models, report)


def _with_students(cells: Cells, notes: list[str]) -> Cells:
    anonymous = cells.role("student").equals("")
    if not anonymous.any():
        return cells
    if (lost := anonymous & ~cells.role("step").equals("")).any():
        raise cells.error("The student is blank.", int(lost.argmax()), cells.fields.roles["student"])
    notes.append(f"Left out {counted(int(anonymous.sum()), 'row')} with neither a student nor a step.")
    return cells.without(anonymous)


def _parse_values(cells: Cells, steps: Steps) -> Rows:
    """All but the times. Students are numbered as the file first names them."""
    roles = cells.fields.roles
    rows: Rows = {
        "source": np.arange(len(cells), dtype=np.int32),
        "student": cells.role("student").codes,
        "step": steps.of_row,
        "view": np.full(len(cells), -1, np.int32),
        "outcome": values.parse_outcomes(cells.role("outcome")),
    }
    parsers = {"duration": values.parse_seconds, "skipped": values.parse_flags} | dict.fromkeys(
        ("view", "attempt", *COUNT_ROLES), values.parse_counts
    )
    return rows | {role: parse(cells, roles[role]) for role, parse in parsers.items() if role in roles}


def _arrange_by_dates(
    cells: Cells, logged: Rows, steps: Steps, day_first: bool | None, notes: list[str]
) -> Rows:
    readings = read_times(cells, day_first)
    rows = _arrange(cells, logged | readings.times, steps, notes)
    if readings.day_first and readings.doubt:
        other = _arrange(cells, logged | readings.day_first, steps, [])
        if not np.array_equal(rows["source"], other["source"]):
            raise readings.doubt
        notes.append("Read the dates with the month first. Day first would give the same order of practice.")
    return rows


def _arrange(cells: Cells, rows: Rows, steps: Steps, notes: list[str]) -> Rows:
    """From the rows of the file to those of the log."""
    rolls_up = cells.fields.layout.rolls_up
    if not rolls_up and (stepless := rows["step"] == NO_STEP).any():
        rows = select(rows, ~stepless)
    times = step_times(rows)
    if times is None or (untimed := int(np.isnat(times).sum())) == len(times):
        rows.pop("time", None)
        notes.append("The file has no times, so each student's rows keep the order of the file.")
    else:
        rows["time"] = times
        if untimed:
            notes.append(f"Kept {counted(untimed, 'row')} without a time after the student's previous row.")
    del times
    before = len(rows["source"])
    rows = without_repeats(in_time_order(rows, whole_seconds=rolls_up), cells)
    if repeats := before - len(rows["source"]):
        notes.append(f"Left out {counted(repeats, 'repeat')} of rows listed twice or under several samples.")
    if rolls_up:
        transactions = int(np.count_nonzero(rows["step"] != NO_STEP))
        rows = roll_up(rows, steps.problems)
        notes.append(
            f"Rolled {counted(transactions, 'transaction')} up into {counted(len(rows['step']), 'row')}."
        )
        return rows
    rows["view"] = np.where(rows["view"] < 0, np.int32(1), rows["view"])
    if "start_time" in rows and "first_time" in rows:
        seconds = (rows["first_time"] - rows["start_time"]) / np.timedelta64(1, "s")
        rows["first_duration"] = seconds.astype(np.float32)
    return rows


def _check_outcomes(cells: Cells, rows: Rows, notes: list[str]) -> None:
    if "skipped" in rows:
        # A skip is a wrong answer, also where the file leaves its outcome blank.
        unknown = rows["skipped"] & (rows["outcome"] == Outcome.UNKNOWN.value)
        rows["outcome"] = np.where(unknown, np.int8(Outcome.INCORRECT), rows["outcome"])
        rows["skipped"] = rows["skipped"] & (rows["outcome"] == Outcome.INCORRECT.value)
    ungraded = rows["source"][rows["outcome"] > Outcome.HINT.value]
    if not len(ungraded):
        return
    found = values.describe_values(cells.role("outcome")[ungraded])
    if len(ungraded) == len(rows["source"]):
        cause = f"No first attempt is correct, incorrect or a hint. The column has {found}."
        raise cells.error(cause, int(ungraded.min()), cells.fields.roles["outcome"])
    notes.append(f"Kept {counted(len(ungraded), 'ungraded row')}, which no fit uses: {found}.")


def _kc_models(
    cells: Cells, logged: Rows, rows: Rows, steps: Steps, notes: list[str], progress: Progress
) -> dict[str, KCModel]:
    reader, models = LogModels(cells, logged, rows, len(steps.table)), {}
    for number, name in enumerate(cells.fields.kc_models):
        progress(0.9 + 0.1 * number / len(cells.fields.kc_models))
        if (model := reader.read(name)).kcs:
            models[name] = model
        else:
            notes.append(empty_model_note(name))
    for name, build in ((SINGLE_KC, single_kc_model), (UNIQUE_STEP, unique_step_model)):
        if name not in models:
            models[name] = build(steps.table)
    return models


def _as_table(cells: Cells, rows: Rows) -> pa.Table:
    columns = {role: pa.array(rows[role]) for role in ("student", "step", "view", "outcome")}
    columns["file_order"] = pa.array(_ranks(rows["source"], len(cells)))
    optional = {role: pa.array(rows[role], from_pandas=True) for role in _MEASURES if role in rows}
    optional |= {role: pa.array(rows[role], mask=rows[role] < 0) for role in COUNT_ROLES if role in rows}
    if "skipped" in rows:
        optional["skipped"] = pa.array(rows["skipped"])
    for label, positions in cells.fields.labels.items():
        optional[label] = values.parse_labels([cells.text(at)[rows["source"]] for at in positions])
    filled = {
        role: each for role, each in optional.items() if each is not None and each.null_count < len(each)
    }
    return pa.table(columns | filled)


def _ranks(sources: Integers, size: int) -> Integers:
    """0, 1, 2, … in the order of the distinct `sources`."""
    used = np.zeros(size, np.bool_)
    used[sources] = True
    return (np.cumsum(used, dtype=np.int32) - 1).take(sources)
