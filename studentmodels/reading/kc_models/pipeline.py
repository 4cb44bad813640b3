"""Reads a KC model file and matches its rows to the steps of a log."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.data.hierarchy import with_step_ids
from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.data.report import ImportReport
from studentmodels.errors import InputError
from studentmodels.reading.kc_cells import note_look_alikes
from studentmodels.reading.kc_models.columns import KCTable, note_unused, read_kc_table, with_item_column
from studentmodels.reading.kc_models.kinds import find_kind, read_listed_models, without_item_details
from studentmodels.reading.kc_models.matching import NO_MATCH, Keys, Matches, match_rows
from studentmodels.reading.kc_models.own_headings import with_own_headings
from studentmodels.reading.kc_models.pooling import check_pooling
from studentmodels.reading.kc_models.questions import IN_LOG_ORDER, IN_NAME_ORDER, KC_KINDS
from studentmodels.reading.kc_models.row_order import LoadRows, lacks_items, with_items_in_order
from studentmodels.reading.kc_models.step_models import (
    MOST_UNMATCHED_ROWS,
    KCModelImport,
    UnmatchedRow,
    coverage,
    models_of_steps,
    spelled,
    step_names,
    supplied_ids,
)
from studentmodels.reading.logs.mapping import KC_SEPARATORS
from studentmodels.reading.tables.found_marks import with_marks
from studentmodels.reading.tables.limits import DEFAULT_LIMITS, Limits
from studentmodels.reading.tables.source import PathOrFrame, Source
from studentmodels.support.wording import counted, quoted

_NAME_ROLES = ("hierarchy", "problem", "item", "step")
_BY_ORDER = (IN_NAME_ORDER, IN_LOG_ORDER)
_ID_ADVICE = (
    "The log has no Step IDs, and DataShop's cannot always be worked out from names. "
    "Add the columns “Problem Hierarchy”, “Problem Name” and “Step Name”."
)


def read_kc_models(
    path: PathOrFrame,
    steps: pa.Table,
    *,
    taken: Iterable[str] = (),
    name: str | None = None,
    kind: str | None = None,
    kc_separator: str | None = None,
    load_rows: LoadRows | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> KCModelImport:
    """Reads the models in a KC model file for the `steps` of a log, under names that are not `taken`.

    `kind` is one of `KC_KINDS`, and is needed only after an `AmbiguousKindError`, as `kc_separator` is
    after an `AmbiguousSeparatorError`. Without `load_rows`, the log's order of items is not known. Step IDs
    from earlier files count once `hierarchy.with_step_ids` has put them in `steps`.
    """
    if kind and kind not in KC_KINDS:
        raise InputError(f"{quoted(kind)} is no kind of KC model file. Choose from {', '.join(KC_KINDS)}.")
    if kc_separator and kc_separator not in (separators := dict(KC_SEPARATORS)):
        choices = ", ".join(map(quoted, separators))
        raise InputError(f"{quoted(kc_separator)} is no separator of KCs. Choose from {choices}.")
    source = Source.of(path, name, limits, sheet=sheet, encoding=encoding)
    notes: list[str] = []
    table = _with_roles(read_kc_table(source, notes), steps, kind, load_rows, notes)
    notes[:0] = source.notes
    keys = table.keys()
    matches = match_rows(keys, steps)
    unmatched = report_unmatched(table, keys, matches, steps, notes)
    is_chosen, kind = bool(kind), kind or find_kind(table, matches)
    read_as = "q-matrix" if kind in _BY_ORDER else kind
    check_pooling(table, matches, read_as, notes, is_chosen=is_chosen)
    if shared := int(np.count_nonzero(matches.steps_of_rows > 1)):
        where = "of that name in several hierarchies" if "step" in keys else "that the item covers"
        notes.append(f"Applied {counted(shared, 'row')} to the steps {where}.")
    if kind != "pairs" and (repeated := int(np.count_nonzero(matches.rows_of_steps() > 1))):
        notes.append(f"Joined the KCs of {counted(repeated, 'step')} listed in several rows.")
    listed = with_marks(read_listed_models(table, read_as, kc_separator, notes), table.headings)
    models = models_of_steps(listed, matches, steps, taken, notes, partial(_check_set_sizes, table))
    if not models:
        raise source.error("Every KC model column is empty in the rows that match a step.")
    for model in models:
        note_look_alikes(model, notes)
    ids = supplied_ids(_without_computed_ids(table, keys), matches, steps)
    report = ImportReport(source.name, KC_KINDS[kind], len(table), tuple(notes))
    left_out = len(table) - len(matches.rows)
    return KCModelImport(models, report, coverage(models), unmatched, left_out, ids)


def add_kc_models(
    log: Log,
    path: PathOrFrame,
    *,
    kind: str | None = None,
    kc_separator: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Log:
    """A log that also has the models and Step IDs in a KC model file. Its report gains the file's notes."""
    added = read_kc_models(
        path,
        log.steps,
        taken=log.kc_models,
        kind=kind,
        kc_separator=kc_separator,
        load_rows=lambda: log.rows,
        sheet=sheet,
        encoding=encoding,
        limits=limits,
    )
    notes = (*log.report.notes, *(f"{added.report.file}: {note}" for note in added.report.notes))
    return replace(
        log,
        steps=with_step_ids(log.steps, added.step_ids),
        kc_models={**log.kc_models, **{model.name: model for model in added.models}},
        report=replace(log.report, notes=notes),
    )


def _with_roles(
    table: KCTable, steps: pa.Table, kind: str | None, load_rows: LoadRows | None, notes: list[str]
) -> KCTable:
    """Settles what the headings alone do not: which columns name steps, and which hold no KCs."""
    if kind in _BY_ORDER or lacks_items(table, steps):
        table = with_items_in_order(table, steps, kind, load_rows, notes)
    else:
        table = with_own_headings(with_item_column(table, steps), steps, notes)
    note_unused(table, notes)
    return without_item_details(table, notes) if kind in (None, "", "pairs") else table


def _without_computed_ids(table: KCTable, keys: Keys) -> Keys:
    if "step_id" not in keys or not (marks := table.having("computed_id")):
        return keys
    return {**keys, "step_id": pc.if_else(table.columns[marks[0]].equals(""), keys["step_id"], "")}


def _check_set_sizes(table: KCTable, model: KCModel) -> None:
    sizes, limit = np.diff(model.set_starts), table.source.limits.kcs_per_step
    if sizes.max(initial=0) > limit:
        line = None if model.by_step else table.lines([int((model.assigned == sizes.argmax()).argmax())])[0]
        cause = f"A step has {sizes.max():,} KCs in {quoted(model.name)}, more than the limit of {limit:,}."
        raise table.source.error(cause, line)


def report_unmatched(
    table: KCTable, keys: Keys, matches: Matches, steps: pa.Table, notes: list[str]
) -> tuple[UnmatchedRow, ...]:
    rows = np.flatnonzero(matches.of_row == NO_MATCH)
    if not len(rows):
        return ()
    shown = rows[:MOST_UNMATCHED_ROWS]
    by_name = any(role in keys for role in ("problem", "item", "step"))
    roles = [role for role in _NAME_ROLES if role in keys] if by_name else ["step_id"]
    names = list(zip(*(keys[role].take(shown).to_pylist() for role in roles), strict=True))
    lines = table.lines(shown.tolist())
    first = f"line {lines[0]} has {spelled(names[0])}"
    ids_in_doubt = not by_name and "step_id" not in steps.column_names
    advice = f" {_ID_ADVICE}" if ids_in_doubt and len(rows) > len(table) / 2 else ""
    if len(rows) == len(table):
        known = spelled(step_names(steps, 0))
        cause = f"No row matches a step of the log: {first}, while the log has steps like {known}.{advice}"
        raise table.source.error(cause)
    notes.append(f"Left out {counted(len(rows), 'row')} matching no step of the log: {first}.{advice}")
    texts = (" / ".join(filter(None, parts)) for parts in names)
    return tuple(map(UnmatchedRow, lines, texts))
