"""Reads a KC model file and matches its rows to the steps of a log."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from studentmodels.grouping import ALL, Integers
from studentmodels.hierarchy import datashop_step_ids
from studentmodels.kc_model import NO_KC, KCModel
from studentmodels.kc_sets import pool_sets
from studentmodels.log import Log
from studentmodels.reading.cells import Cells, read_cells
from studentmodels.reading.kc_columns import check_set_sizes, empty_model_note, read_kc_sets
from studentmodels.reading.layouts import KC_LAYOUTS
from studentmodels.reading.limits import DEFAULT_LIMITS, Limits
from studentmodels.reading.source import Source
from studentmodels.reading.steps import read_hierarchies
from studentmodels.report import ImportReport, counted, quoted

_Keys = Sequence[Hashable]
_ID_ADVICE = (
    "The log has no Step IDs, and DataShop's cannot always be worked out from names. "
    "Add the columns “Problem Hierarchy”, “Problem Name” and “Step Name”."
)


@dataclass(frozen=True, eq=False)
class KCModelImport:
    models: tuple[KCModel, ...]
    report: ImportReport
    matched: dict[str, int]
    """How many steps each model gives a KC, by the name it has in `models`."""


def unique_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or else the first of `name-2`, `name-3`, … that is free. DataShop allows no brackets."""
    in_use = set(taken)
    return next(each for each in chain([name], (f"{name}-{n}" for n in count(2))) if each not in in_use)


def read_kc_models(
    path: str | PathLike[str],
    steps: pa.Table,
    *,
    taken: Iterable[str] = (),
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> KCModelImport:
    """Reads the models in a KC model file for the `steps` of a log, under names that are not `taken`."""
    source = Source(Path(path), name or Path(path).name, limits)
    notes: list[str] = []
    cells = read_cells(source, KC_LAYOUTS, notes)
    if not cells.fields.kc_models:
        raise source.error("There is no KC model column, such as “KC (My model)”.", cells.table.header.line)
    pair_rows, pair_steps = _match(cells, steps, notes)
    in_use, models, matched = set(taken), [], {}
    for title in cells.fields.kc_models:
        listed = read_kc_sets(cells, title, ALL)
        check_set_sizes(cells, listed, listed.assigned, np.arange(len(cells)))
        model = pool_sets(listed, len(steps), pair_steps, listed.assigned[pair_rows])
        check_set_sizes(cells, model, model.assigned[pair_steps], pair_rows)
        if not model.kcs:
            notes.append(empty_model_note(title))
            continue
        if title in in_use:
            model = replace(model, name=unique_name(title, {*in_use, *cells.fields.kc_models}))
            notes.append(f"Renamed {quoted(title)} to {quoted(model.name)}, since the name is in use.")
        in_use.add(model.name)
        models.append(model)
        matched[model.name] = int(np.count_nonzero(model.assigned != NO_KC))
        notes.append(
            f"{quoted(model.name)} matched {matched[model.name]:,} of {counted(len(steps), 'step')}."
        )
    if not models:
        raise source.error("Every KC model column is empty in the rows that match a step.")
    report = ImportReport(source.name, cells.fields.layout.name, len(cells), tuple(notes))
    return KCModelImport(tuple(models), report, matched)


def add_kc_models(log: Log, path: str | PathLike[str], *, limits: Limits = DEFAULT_LIMITS) -> Log:
    """A log that also has the models in a KC model file. Its report gains the notes on that file."""
    added = read_kc_models(path, log.steps, taken=log.kc_models, limits=limits)
    notes = (*log.report.notes, *(f"{added.report.file}: {note}" for note in added.report.notes))
    models = {**log.kc_models, **{model.name: model for model in added.models}}
    return replace(log, kc_models=models, report=replace(log.report, notes=notes))


def _match(cells: Cells, steps: pa.Table, notes: list[str]) -> tuple[Integers, Integers]:
    """Pairs of a row and a step. Each row is matched in the surest way that works for it."""
    pairs: list[tuple[int, int]] = []
    unmatched = list(range(len(cells)))
    for row_keys, step_keys in _ways_to_match(cells, steps):
        steps_by_key = defaultdict(list)
        for step, key in enumerate(step_keys):
            steps_by_key[key].append(step)
        pairs += [(row, step) for row in unmatched for step in steps_by_key.get(row_keys[row], ())]
        unmatched = [row for row in unmatched if row_keys[row] not in steps_by_key]
        if not unmatched:
            break
    if unmatched:
        _report_unmatched(cells, steps, unmatched, notes)
    rows, matched = np.array(pairs).T
    if shared := int(np.count_nonzero(np.bincount(rows) > 1)):
        notes.append(f"Applied {counted(shared, 'row')} to the steps of that name in several hierarchies.")
    if repeated := int(np.count_nonzero(np.bincount(matched) > 1)):
        notes.append(f"Joined the KCs of {counted(repeated, 'step')} listed in several rows.")
    return rows, matched


def _ways_to_match(cells: Cells, steps: pa.Table) -> Iterator[tuple[_Keys, _Keys]]:
    """Keys for the rows and for the steps, made only when the ways before have left rows unmatched."""
    roles = cells.fields.roles
    ids = [each.lower() for each in cells.role("step_id").texts().to_pylist()]
    if "step_id" in roles and "step_id" in steps.column_names:
        yield ids, [each and each.lower() for each in steps["step_id"].to_pylist()]
    if "problem" in roles and "step" in roles:
        rows = [cells.role(role).texts().to_pylist() for role in ("problem", "step")]
        known = [steps[column].to_pylist() for column in ("problem", "name")]
        row_places = read_hierarchies(cells, np.arange(len(cells)))[0].texts().to_pylist()
        places = steps["hierarchy"].to_pylist()
        if not any(row_places) or not any(places):
            yield _zipped(*rows), _zipped(*known)
        else:
            yield _zipped(row_places, *rows), _zipped(places, *known)
            yield _loose_keys(row_places, *rows), _loose_keys(places, *known)
    if "step_id" in roles:
        yield ids, datashop_step_ids(steps)
        yield ids, datashop_step_ids(steps, "XXX ")  # As DataShop's importer of text files joins levels.


def _zipped(*columns: Iterable[str]) -> _Keys:
    return list(zip(*columns, strict=True))


def _loose_keys(hierarchies: Iterable[str], *names: Iterable[str]) -> _Keys:
    """Titles of levels may come from headings, in any case, and an accent can be encoded in two ways."""
    folded = ("".join(hierarchy.casefold().split()) for hierarchy in hierarchies)
    return _zipped(*(map(partial(unicodedata.normalize, "NFC"), column) for column in (folded, *names)))


def _report_unmatched(cells: Cells, steps: pa.Table, unmatched: list[int], notes: list[str]) -> None:
    by_name = "problem" in cells.fields.roles and "step" in cells.fields.roles
    roles = ("hierarchy", "problem", "step") if by_name else ("step_id",)
    example = _spelled(cells.role(role)[np.array(unmatched[:1])].texts()[0].as_py() for role in roles)
    first = f"line {cells.line(unmatched[0])} has {example}"
    ids_in_doubt = not by_name and "step_id" not in steps.column_names
    advice = f" {_ID_ADVICE}" if ids_in_doubt and len(unmatched) > len(cells) / 2 else ""
    if len(unmatched) == len(cells):
        known = _spelled(steps[column][0].as_py() for column in ("hierarchy", "problem", "name"))
        cause = f"No row matches a step of the log: {first}, while the log has steps like {known}.{advice}"
        raise cells.table.source.error(cause)
    notes.append(f"Left out {counted(len(unmatched), 'row')} matching no step of the log: {first}.{advice}")


def _spelled(parts: Iterable[str]) -> str:
    return " / ".join(quoted(part) for part in parts if part) or "no step"
