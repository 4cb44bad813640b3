"""The one pipeline from a file to a log: cells, values, steps, practice order, KC models."""

import numpy as np
import pyarrow as pa

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import BUILT_IN_MODELS
from studentmodels.data.log import Log, Outcome
from studentmodels.data.report import ImportReport
from studentmodels.data.texts import with_texts
from studentmodels.reading.kc_cells import note_look_alikes
from studentmodels.reading.logs import measures
from studentmodels.reading.logs.account import Account
from studentmodels.reading.logs.cells import Cells, read_fields
from studentmodels.reading.logs.grading import check_outcomes
from studentmodels.reading.logs.kc_columns import LogModels, empty_model_note
from studentmodels.reading.logs.layouts import COUNT_ROLES, MATRIX
from studentmodels.reading.logs.mapping import ColumnMapping, GivenMapping, as_mapping
from studentmodels.reading.logs.matrix import as_long_table
from studentmodels.reading.logs.order_checks import (
    ask_about_unused_order,
    note_other_opportunities,
    order_in_words,
)
from studentmodels.reading.logs.ordering import Rows, in_time_order, select, step_times
from studentmodels.reading.logs.outcomes import MISSING, as_shares, parse_flags, parse_outcomes, parse_skips
from studentmodels.reading.logs.repeats import Merged, without_repeats
from studentmodels.reading.logs.rewriting import as_table
from studentmodels.reading.logs.roles import log_fields, open_log
from studentmodels.reading.logs.roll_up import roll_up
from studentmodels.reading.logs.sequences import with_lists_unpacked
from studentmodels.reading.logs.steps import NO_STEP, Steps, identify_steps
from studentmodels.reading.logs.times import read_times
from studentmodels.reading.logs.tries import first_tries, with_runs_settled
from studentmodels.reading.tables.found_marks import with_marks
from studentmodels.reading.tables.limits import DEFAULT_LIMITS, Limits
from studentmodels.reading.tables.source import PathOrFrame, Source
from studentmodels.reading.text_cells.columns import texts_of_rows
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, count_distinct, in_use, look_up, run_starts
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.wording import counted

_PARSING_SHARE = 0.7
_MEASURES = ("time", "start_time", "first_time", "correct_time", "end_time", "duration", "first_duration")


def read_log(
    path: PathOrFrame,
    *,
    mapping: GivenMapping = None,
    name: str | None = None,
    progress: Progress = ignore_progress,
    limits: Limits = DEFAULT_LIMITS,
) -> Log:
    """Reads a log as text or a workbook, plain, gzipped or zipped.

    A known layout needs no `mapping`, nor does a table whose headings are plain. What a mapping leaves out
    comes from the layout or the headings. `name` is what messages call the file.
    """
    given = as_mapping(mapping)
    source = Source.of(path, name, limits, sheet=given.sheet, encoding=given.encoding)
    return read_source(source, given, Account(), progress)[0]


def read_source(
    source: Source, given: ColumnMapping, account: Account, progress: Progress = ignore_progress
) -> tuple[Log, Cells, str]:
    """The log, the cells that it was made from, and what orders its practice."""
    source = as_table(source)
    opening = open_log(source, given)
    fields = log_fields(source, opening, given, account)
    account.stop_for_questions()
    cells = read_fields(
        source, opening.header, fields, account.notes, lambda share: progress(share * _PARSING_SHARE)
    )
    account.notes[:0] = source.notes
    rows_read, of_whole_rows = len(cells), {}
    if holds_many := bool(fields.layout is MATRIX or fields.layout.find_items or fields.layout.holds_lists):
        cells = with_lists_unpacked(cells) if fields.layout.holds_lists else as_long_table(cells, account)
        account.noun, of_whole_rows = "answer", dict(account.left_out)
    cells = as_shares(cells)
    offered, every_value = len(cells), cells
    cells = _only_answers(_with_students(cells, account), account)
    steps = _steps_of(cells, account)
    logged = _parse_values(cells, steps)
    progress(0.8)
    rows, merged, kept = _arrange_by_dates(cells, logged, steps, account)
    steps = steps.without_unused(rows, logged)
    ask_about_unused_order(cells, rows, account)
    note_other_opportunities(cells, rows, account)
    check_outcomes(cells, rows, account)
    account.ask_about_left_out(cells, offered)
    account.stop_for_questions()
    progress(0.9)
    models = _kc_models(
        cells, LogModels(cells, logged, rows, merged, len(steps.table)), steps, account.notes, progress
    )
    if holds_many:
        kept = _count_file_rows(cells, rows["source"], merged.sources)
        account.left_out, account.noun = of_whole_rows, "row"
        account.leave_out(rows_read - kept - sum(of_whole_rows.values()), "with no answer of their own")
    texts = _texts(cells, rows, len(steps.table), account.notes)
    ungraded = int(np.count_nonzero(rows["outcome"] > Outcome.HINT.value))
    report = ImportReport(
        source.name,
        fields.layout.name,
        rows_read,
        tuple(account.notes),
        kept,
        account.left_out,
        ungraded,
        counted_views=fields.layout.rolls_up and bool((logged["view"] < 0).all()),
    )
    students = Coded(rows["student"], cells.role("student").values).sorted()
    table = _as_table(cells, rows | {"student": students.codes})
    progress(1)
    return (
        with_texts(Log(table, students.values, steps.table, models, report), texts),
        every_value,
        order_in_words(cells, rows),
    )


def _with_students(cells: Cells, account: Account) -> Cells:
    anonymous = cells.role("student").equals("")
    if not anonymous.any():
        return cells
    if (lost := anonymous & ~cells.role(cells.fields.naming_role).equals("")).any():
        raise cells.error("The student is blank.", int(lost.argmax()), cells.fields.roles["student"])
    account.leave_out(int(anonymous.sum()), "with neither a student nor a step")
    return cells.without(anonymous)


def _only_answers(cells: Cells, account: Account) -> Cells:
    if "missing" not in (cells.fields.settings.outcomes or {}).values():
        return cells
    missing = parse_outcomes(cells) == MISSING
    account.leave_out(int(missing.sum()), "whose outcome means no answer", as_told=True)
    return cells.without(missing)


def _steps_of(cells: Cells, account: Account) -> Steps:
    naming = "a step name" if cells.fields.naming_role == "step" else "an item"
    if not len(cells):
        raise cells.table.source.error("No row has an answer.")
    steps = identify_steps(cells)
    if not len(steps.table):
        raise cells.table.source.error(f"No row has {naming}.")
    account.leave_out(int(np.count_nonzero(steps.of_row == NO_STEP)), f"without {naming}")
    return steps


def _parse_values(cells: Cells, steps: Steps) -> Rows:
    """All but the times. Students are numbered as the file first names them."""
    roles = cells.fields.roles
    rows: Rows = {
        "source": np.arange(len(cells), dtype=np.int32),
        "student": cells.role("student").codes,
        "step": steps.of_row,
        "view": np.full(len(cells), -1 if cells.fields.layout.rolls_up else 1, np.int32),
        "outcome": parse_outcomes(cells),
    }
    parsers = {
        "duration": measures.parse_seconds,
        "skipped": parse_flags,
        "skip_mark": parse_skips,
        "order": measures.parse_order,
    } | dict.fromkeys(("view", "attempt", "try", *COUNT_ROLES), measures.parse_counts)
    rows |= {role: parse(cells, roles[role]) for role, parse in parsers.items() if role in roles}
    if "skip_mark" in rows:
        rows["skipped"] = rows.pop("skip_mark") | rows.get("skipped", False)
        if cells.role("skip_mark") is cells.role("outcome"):
            rows["outcome"][rows["skipped"]] = Outcome.INCORRECT
    return rows


def _arrange_by_dates(cells: Cells, logged: Rows, steps: Steps, account: Account) -> tuple[Rows, Merged, int]:
    readings = read_times(cells, cells.fields.settings.day_first)
    arranged = _arrange(cells, logged | readings.times, steps, account)
    if readings.day_first and readings.doubt:
        other, *_ = _arrange(cells, logged | readings.day_first, steps, Account())
        if not np.array_equal(arranged[0]["source"], other["source"]):
            raise readings.doubt
        account.notes.append(
            "Read the dates with the month first. Day first would give the same order of practice."
        )
    return arranged


def _arrange(cells: Cells, rows: Rows, steps: Steps, account: Account) -> tuple[Rows, Merged, int]:
    """From the rows of the file to those of the log, with how many of the former went into them."""
    rolls_up, notes = cells.fields.layout.rolls_up, account.notes
    if not rolls_up and (stepless := rows["step"] == NO_STEP).any():
        rows = select(rows, ~stepless)
    times = step_times(rows)
    if times is None or (untimed := int(np.isnat(times).sum())) == len(times):
        rows.pop("time", None)
        order = "follow their attempt ids" if "order" in rows else "keep the order of the file"
        notes.append(f"The file has no times, so each student's rows {order}.")
    else:
        rows["time"] = times
        if untimed:
            notes.append(f"Kept {counted(untimed, 'row')} without a time after the student's previous row.")
    del times
    rows = in_time_order(rows, whole_seconds=rolls_up)
    if "try" in rows and not len((rows := first_tries(rows, account))["source"]):
        raise cells.error("No row is a first try, numbered 0 or 1.", 0, cells.fields.roles["try"])
    rows, merged = without_repeats(rows, cells, account)
    if rolls_up:
        transactions = int(np.count_nonzero(rows["step"] != NO_STEP))
        rows = roll_up(rows, steps.problems)
        notes.append(
            f"Rolled {counted(transactions, 'transaction')} up into {counted(len(rows['step']), 'row')}."
        )
        return rows, merged, transactions + len(merged.sources)
    if "view" in cells.fields.roles:
        rows["view"] = np.where(rows["view"] < 0, np.int32(1), rows["view"])
    rows, merged = with_runs_settled(rows, merged, cells, account)
    if "start_time" in rows and "first_time" in rows:
        seconds = (rows["first_time"] - rows["start_time"]) / np.timedelta64(1, "s")
        rows["first_duration"] = seconds.astype(np.float32)
    elif cells.fields.layout.single_attempts and "duration" in rows:
        rows["first_duration"] = rows["duration"]
    return rows, merged, len(rows["source"]) + len(merged.sources)


def _kc_models(
    cells: Cells, reader: LogModels, steps: Steps, notes: list[str], progress: Progress
) -> dict[str, KCModel]:
    models = {}
    for number, name in enumerate(cells.fields.kc_models):
        progress(0.9 + 0.1 * number / len(cells.fields.kc_models))
        if (model := reader.read(name, notes)).kcs:
            models[name] = model
            note_look_alikes(model, notes)
        else:
            notes.append(empty_model_note(name))
    models = {model.name: model for model in with_marks([*models.values()], cells.table.header.headings)}
    for name, build in BUILT_IN_MODELS.items():
        if name not in models:
            models[name] = build(steps.table)
    return models


def _count_file_rows(cells: Cells, kept: Integers, merged: Integers) -> int:
    """The rows of the file that these answers came from, where a row holds many."""
    if len(kept) + len(merged) == len(cells):
        return int(np.count_nonzero(run_starts(cells.file_rows)))
    return count_distinct(cells.file_rows[np.append(kept, merged)])


def _texts(cells: Cells, rows: Rows, steps: int, notes: list[str]) -> pa.Array:
    if "text" not in cells.fields.roles:
        return pa.nulls(steps, pa.string())
    heading = cells.table.header.headings[cells.fields.roles["text"]]
    return texts_of_rows(cells.role("text")[rows["source"]], rows["step"], steps, heading, notes)


def _as_table(cells: Cells, rows: Rows) -> pa.Table:
    columns = {role: pa.array(rows[role]) for role in ("student", "step", "view", "outcome")}
    columns["file_order"] = pa.array(_ranks(rows["source"], len(cells)))
    optional = {role: pa.array(rows[role], from_pandas=True) for role in _MEASURES if role in rows}
    optional |= {role: pa.array(rows[role], mask=rows[role] < 0) for role in COUNT_ROLES if role in rows}
    optional |= {role: pa.array(rows[role]) for role in ("skipped", "order") if role in rows}
    if "order" in rows:
        optional["attempt_id"] = measures.attempt_ids(
            cells.columns[cells.fields.roles["order"]][rows["source"]]
        )
    for label, positions in cells.fields.labels.items():
        optional[label] = measures.parse_labels([cells.text(at)[rows["source"]] for at in positions])
    filled = {
        role: each for role, each in optional.items() if each is not None and each.null_count < len(each)
    }
    return pa.table(columns | filled)


def _ranks(sources: Integers, size: int) -> Integers:
    """0, 1, 2, … in the order of the distinct `sources`."""
    if len(sources) == size:
        return sources
    return look_up(np.cumsum(in_use(sources, size), dtype=np.int32) - 1, sources)
