"""Gives a log's steps their texts: from a file, from a custom field, or from another log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.data.labels import label_column
from studentmodels.data.log import Log, step_keys
from studentmodels.data.report import ImportReport
from studentmodels.data.texts import EMBEDDING_TYPE, given_texts, texts_at, with_newer_texts
from studentmodels.errors import InputError
from studentmodels.reading.kc_models.columns import KCTable, read_kc_table
from studentmodels.reading.kc_models.matching import NO_MATCH, Keys, Matches, match_rows
from studentmodels.reading.kc_models.pipeline import report_unmatched
from studentmodels.reading.kc_models.step_models import spelled, step_names
from studentmodels.reading.tables.limits import DEFAULT_LIMITS, Limits
from studentmodels.reading.tables.source import PathOrFrame, Source
from studentmodels.reading.text_cells.columns import plain_column, texts_of_rows, within_limit
from studentmodels.reading.texts.columns import text_columns, with_keys
from studentmodels.reading.texts.embeddings import embedding_columns, read_embeddings
from studentmodels.support.wording import counted, first_of, listed, quoted

_MOST_JOINED = 100
"""The most cells of a file that are joined into one step's text."""
_KEY_HEADINGS = {
    1: ["Item"],
    2: ["Problem Name", "Step Name"],
    3: ["Problem Hierarchy", "Problem Name", "Step Name"],
}
"""For a dict of texts, by the number of parts in a key."""


@dataclass(frozen=True, eq=False)
class TextImport:
    texts: pa.Array
    embeddings: pa.Array | None
    """Like `texts`, one or null for each step."""
    report: ImportReport

    def added_to(self, log: Log) -> Log:
        """The steps that it leaves out keep what they had. The log's report gains its notes."""
        notes = (*log.report.notes, *(f"{self.report.file}: {note}" for note in self.report.notes))
        added = with_newer_texts(log, self.texts, self.embeddings)
        return replace(added, report=replace(log.report, notes=notes))


def add_texts(
    log: Log,
    path: PathOrFrame | Mapping[Any, str] | None = None,
    *,
    field: str | None = None,
    columns: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Log:
    """A log whose steps have the texts in a file of items, or in one of its custom fields.

    `columns` are the headings of the file's texts, where they are not plain to see. In place of a file,
    a dict may give the text of each item, `(problem, step)` or `(hierarchy, problem, step)`.
    """
    if isinstance(path, Mapping):
        path = _as_frame(path, log.steps)
    if path is not None and field is None:
        read = read_texts(path, log.steps, columns=columns, sheet=sheet, encoding=encoding, limits=limits)
    elif field is not None and path is None:
        read = texts_of_field(log, field)
    else:
        raise InputError("Give either a file of texts or a custom field.")
    return read.added_to(log)


def read_texts(
    path: PathOrFrame,
    steps: pa.Table,
    *,
    name: str | None = None,
    columns: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> TextImport:
    """Rows are matched to `steps` as in a KC model file. A problem's text comes before its step's."""
    source = Source.of(path, name, limits, sheet=sheet, encoding=encoding, holds_prose=True)
    notes: list[str] = []
    table = read_kc_table(source, notes)
    notes[:0] = source.notes
    of_numbers = embedding_columns(table)
    table = replace(
        table, roles=["detail" if at in of_numbers else role for at, role in enumerate(table.roles)]
    )
    of_texts = text_columns(
        table, steps, [columns] if isinstance(columns, str) else columns, bool(of_numbers)
    )
    table = with_keys(table, steps, of_texts, notes)
    keys = table.keys()
    matches = _with_whole_problems(match_rows(keys, steps), keys, steps)
    report_unmatched(table, keys, matches, steps, notes)
    texts = within_limit(_texts_of_steps(table, of_texts, matches, len(steps), notes), notes)
    embeddings = _embeddings_of_steps(table, of_numbers, matches, len(steps)) if of_numbers else None
    if texts.null_count == len(steps) and (embeddings is None or embeddings.null_count == len(steps)):
        raise source.error("The text is empty in every row that matches a step.")
    notes[:0] = _summary(table, of_texts, steps, texts, embeddings)
    return TextImport(texts, embeddings, ImportReport(source.name, "file of texts", len(table), tuple(notes)))


def custom_fields(columns: Sequence[str]) -> list[str]:
    """Their names, given the columns of a log's rows."""
    return [name[4:-1] for name in columns if name.startswith("CF (")]


def texts_of_field(log: Log, field: str, columns: Sequence[str] = ()) -> TextImport:
    """`field` may have `CF (…)` around it. `columns` are all those of a log that was loaded in part."""
    known = custom_fields(columns or log.rows.column_names)
    name = field if field in known else (custom_fields([field]) or [field])[0]
    if name not in known:
        others = f"It has {listed([quoted(each) for each in known])}." if known else "It has none."
        raise InputError(f"This log has no custom field {quoted(name)}. {others}")
    heading, notes = f"CF ({name})", list[str]()
    texts = texts_of_rows(label_column(log, heading), log.column("step"), len(log.steps), heading, notes)
    if texts.null_count == len(texts):
        raise InputError(f"The custom field {quoted(name)} holds no text.")
    return TextImport(texts, None, ImportReport(heading, "custom field", len(log.rows), tuple(notes)))


def with_texts_of(log: Log, others: pa.Table) -> Log:
    """With the texts of the `others`, another reading's steps, wherever the names match."""
    keys = {role: others[role].combine_chunks() for role in ("hierarchy", "problem")}
    if pc.any(pc.not_equal(others["name"], "")).as_py():
        keys["step"] = others["name"].combine_chunks()
    matches = match_rows(keys, log.steps)
    return with_newer_texts(log, *texts_at(others, _closest_rows(matches, matches.rows, len(log.steps))))


def _as_frame(texts: Mapping[Any, str], steps: pa.Table) -> pd.DataFrame:
    parts = zip(*(steps[part].to_pylist() for part in ("hierarchy", "problem", "name")), strict=True)
    of_step_keys = dict(zip(step_keys(steps).to_pylist(), parts, strict=True))
    keys = [key if isinstance(key, tuple) else (key,) for key in texts]
    if of_step_keys.keys() & texts.keys():  # Steps as `predictions` names them.
        keys = [of_step_keys.get(key[0], ("", key[0], "")) if len(key) == 1 else key for key in keys]
    sizes = set(map(len, keys))
    if len(sizes) != 1 or (headings := _KEY_HEADINGS.get(sizes.pop())) is None:
        raise InputError(
            "A dict of texts needs keys of one kind: items, (problem, step) or (hierarchy, problem, step)."
        )
    for key, text in texts.items():
        if not isinstance(text, str) and pd.isna(text) is not True:
            raise InputError(
                f"The dict gives {quoted(str(key))} no text, but the type {type(text).__name__}."
            )
    return pd.DataFrame(keys, columns=headings).assign(Text=list(texts.values()))


def _with_whole_problems(matches: Matches, keys: Keys, steps: pa.Table) -> Matches:
    """Among rows that name steps, one that names none is about its whole problem."""
    if "step" not in keys or not keys.keys() & {"problem", "item"}:
        return matches
    is_stepless = pc.equal(keys["step"], "").to_numpy(zero_copy_only=False)
    if not len(rows := np.flatnonzero(is_stepless & (matches.of_row == NO_MATCH))):
        return matches
    more = match_rows({role: keys[role].take(rows) for role in keys.keys() - {"step", "step_id"}}, steps)
    of_row = matches.of_row.copy()
    of_row[rows[more.rows]] = matches.count + more.of_row[more.rows]
    targets = np.append(matches.targets, matches.count + more.targets)
    return Matches(of_row, targets, np.append(matches.steps, more.steps), matches.count + more.count)


def _texts_of_steps(
    table: KCTable, columns: Sequence[int], matches: Matches, size: int, notes: list[str]
) -> list[str]:
    cells = [plain_column(table.columns[at][matches.rows].sorted()).texts().to_pylist() for at in columns]
    # A file with a row for each choice repeats the question, which a dict keeps once.
    of_targets: list[dict[str, None]] = [{} for _ in range(matches.count)]
    for column in cells:
        for target, text in zip(matches.of_row[matches.rows].tolist(), column, strict=True):
            if text and len(of_targets[target]) < _MOST_JOINED:
                of_targets[target][text] = None
    of_steps: list[dict[str, None]] = [{} for _ in range(size)]
    widest_first = np.argsort(-np.bincount(matches.targets)[matches.targets], kind="stable")
    for target, step in zip(matches.targets[widest_first], matches.steps[widest_first], strict=True):
        of_steps[step] |= of_targets[target]
    if shared := int(np.count_nonzero(matches.steps_of_rows > 1)):
        notes.append(f"Applied {counted(shared, 'row')} to all the steps that the item covers.")
    if repeated := int(np.count_nonzero(matches.rows_of_steps() > 1)):
        notes.append(f"Joined the texts of {counted(repeated, 'step')} listed in several rows.")
    return list(map(" ".join, of_steps))


def _embeddings_of_steps(table: KCTable, columns: list[int], matches: Matches, size: int) -> pa.Array:
    values = read_embeddings(table, columns)
    rows = _closest_rows(matches, matches.rows[~np.isnan(values[matches.rows, 0])], size)
    lists = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1]).cast(EMBEDDING_TYPE)
    return lists.take(pa.array(rows, mask=rows == NO_MATCH))


def _closest_rows(matches: Matches, rows: np.ndarray, size: int) -> np.ndarray:
    """For each step, the first of `rows` that covers it and the fewest others, or `NO_MATCH`."""
    first = pd.Series(rows, matches.of_row[rows]).groupby(level=0).min()
    pairs = pd.DataFrame({"step": matches.steps, "width": np.bincount(matches.targets)[matches.targets]})
    pairs["row"] = first.reindex(matches.targets).to_numpy()
    closest = pairs.dropna().sort_values(["width", "row"]).groupby("step")["row"].first()
    return closest.reindex(range(size), fill_value=NO_MATCH).to_numpy(np.intp)


def _summary(
    table: KCTable, columns: Sequence[int], steps: pa.Table, texts: pa.Array, embeddings: pa.Array | None
) -> list[str]:
    notes, total = [], counted(len(steps), "step")
    if columns:
        headings = first_of([quoted(table.headings[at]) for at in columns[:10]], len(columns))
        notes.append(f"Read the text of {len(steps) - texts.null_count:,} of {total} from {headings}.")
    if embeddings is not None and len(given := embeddings.drop_null()):
        notes.append(f"Read embeddings of {counted(len(given[0]), 'number')} for {len(given):,} of {total}.")
    bare = np.flatnonzero(pc.coalesce(texts, given_texts(steps)).is_null())
    if columns and len(bare):
        example = spelled(step_names(steps, int(bare[0])))
        notes.append(f"Names stand in for the text of {counted(len(bare), 'step')}, such as {example}.")
    return notes
