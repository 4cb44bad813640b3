"""A log as a DataShop student-step table, which reads back as the same log."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.data.kc_model import KC_SEPARATOR, KCModel
from studentmodels.data.log import Log, Outcome
from studentmodels.data.texts import TEXT, given_texts
from studentmodels.exporting.delimited import delimited
from studentmodels.fitting.design import Design, build_design
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.reading.logs.layouts import LABEL_ROLES, STUDENT_STEPS, Layout
from studentmodels.reading.tables.found_marks import mark_heading
from studentmodels.runs.estimates import Estimates
from studentmodels.runs.predictions import prediction_columns
from studentmodels.support.grouping import Integers, expand_ranges

Batch = list[tuple[str, pa.Array]]
"""Columns under their headings, which may repeat."""

_BATCH_ROWS = 20_000
_OUTCOME_NAMES = pa.array([outcome.name.lower() for outcome in Outcome])


def student_steps_file(log: Log, models: Iterable[KCModel], *, with_texts: bool = False) -> Iterator[bytes]:
    """Every row, graded or not, with its KCs in each model."""
    sets = {model: joined_sets(model) for model in models}
    return tab_separated(
        _log_columns(log, places, sets) + (text_columns(log, places) if with_texts else [])
        for places in row_batches(log)
    )


def text_columns(log: Log, places: Integers) -> Batch:
    """One, if the steps have texts."""
    if TEXT not in log.steps.column_names:
        return []
    return [("Step Text", given_texts(log.steps).take(log.column("step")[places]))]


def predictions_file(log: Log, model: KCModel | None, estimates: Estimates, seed: int) -> Iterator[bytes]:
    """Also with opportunities (from 1), predicted error rates and folds, where the model covers a row."""
    return predictions_of_design(build_design(log, model), estimates, seed)


def predictions_of_design(design: Design, estimates: Estimates, seed: int) -> Iterator[bytes]:
    log, model, starts = design.log, design.model, design.entry_starts.astype(np.int64)
    predictions, sets = (
        prediction_columns(design, estimates, seed),
        {model: joined_sets(model)} if model else {},
    )
    name = model.name if model else estimates.student_model.traits.label
    place_in_design = np.full(len(log.rows), -1, np.int32)
    place_in_design[design.rows] = np.arange(len(design))

    def opportunities(covered: Integers) -> pa.Array:
        sizes = starts[covered + 1] - starts[covered]
        counts = design.data.counts[expand_ranges(starts[covered], sizes)].astype(np.int64) + 1
        lists = pa.ListArray.from_arrays(np.append(0, np.cumsum(sizes)), pa.array(counts).cast(pa.string()))
        return pc.binary_join(lists, KC_SEPARATOR)

    def batch(places: Integers) -> Batch:
        is_covered = place_in_design[places] >= 0
        covered = place_in_design[places][is_covered]
        columns = {f"Opportunity ({name})": opportunities(covered)} if model else {}
        columns[f"Predicted Error Rate ({name})"] = 1 - predictions["fitted"][covered]
        for scheme in SCHEMES:
            columns[f"Fold ({scheme})"] = predictions[f"fold_{scheme}"][covered]
            columns[f"Held-out Error Rate ({scheme})"] = 1 - predictions[f"held_out_{scheme}"][covered]
        spread = pa.array(np.cumsum(is_covered) - 1, mask=~is_covered)
        added = [
            (heading, pa.array(values, from_pandas=True).take(spread)) for heading, values in columns.items()
        ]
        return _log_columns(log, places, sets) + added

    return tab_separated(map(batch, row_batches(log)))


def row_batches(log: Log) -> Iterator[Integers]:
    for start in range(0, len(log.rows), _BATCH_ROWS):
        yield np.arange(start, min(start + _BATCH_ROWS, len(log.rows)))


def sets_of_rows(log: Log, model: KCModel, places: Integers) -> pa.Array:
    sets = model.assigned[log.column("step")[places] if model.by_step else places]
    return pa.array(sets, mask=sets < 0)


def headed(layout: Layout, log: Log, columns: dict[str, pa.Array]) -> Batch:
    """The columns that the layout has a heading for, with names in place of positions."""
    steps = log.steps.select(["problem", "name"]).take(columns["step"])
    columns = columns | {
        "student": log.students.take(columns["student"]),
        "problem": steps["problem"],
        # DataShop's layouts need a step name, which a log of whole items does not have.
        "step": pc.if_else(pc.equal(steps["name"], ""), steps["problem"], steps["name"]),
    }
    headings = {role: heading for heading, role in reversed(list(layout.roles.items()))}
    headings |= {name: name for name in columns if name.startswith("CF (")}
    leading = ("student", "hierarchy", "problem", "view", "step", "outcome")
    roles = dict.fromkeys([*leading, *(name for name in columns if name not in LABEL_ROLES), *LABEL_ROLES])
    return [(headings[role], columns[role]) for role in roles if role in headings and role in columns]


def tab_separated(batches: Iterable[Batch]) -> Iterator[bytes]:
    batches = iter(batches)
    first = next(batches)
    columns = ([column for _, column in batch] for batch in chain([first], batches))
    return delimited([heading for heading, _ in first], columns, "\t", keep_spelling=True)


def joined_sets(model: KCModel) -> pa.Array:
    return pa.array(map(KC_SEPARATOR.join, model.set_names()), pa.string())


def _log_columns(log: Log, places: Integers, sets: dict[KCModel, pa.Array]) -> Batch:
    rows = log.rows.take(places)
    columns = {name: rows[name] for name in rows.column_names}
    for missing, stand_in in (("end_time", "time"), ("duration", "first_duration")):
        if stand_in in columns:
            columns.setdefault(missing, columns[stand_in])
    columns["outcome"] = _OUTCOME_NAMES.take(rows["outcome"])
    columns["hierarchy"] = log.steps["hierarchy"].take(rows["step"])
    if "step_id" in log.steps.column_names:
        columns["step_id"] = log.steps["step_id"].take(rows["step"])
    kcs = [
        (f"KC ({model.name})", names.take(sets_of_rows(log, model, places))) for model, names in sets.items()
    ]
    marks = [
        (mark_heading(model.name), pa.repeat("yes", len(places))) for model in sets if model.found_by_search
    ]
    return headed(STUDENT_STEPS, log, columns) + marks + kcs
