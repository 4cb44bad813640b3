"""Finds rows that record the same attempt, which would leak its answer if each were an observation."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.reading.logs.account import Account
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.ordering import Rows, are_only_dates, clock, select
from studentmodels.reading.logs.steps import NO_STEP
from studentmodels.reading.tables.column_parser import Column
from studentmodels.support.coded import Coded, Uncoded
from studentmodels.support.grouping import Groups, Integers, count_earlier, group_rows, run_starts
from studentmodels.support.wording import counted


@dataclass(frozen=True, eq=False)
class Merged:
    """Rows of the file that only add KCs to another of its rows."""

    sources: Integers = field(default_factory=lambda: np.empty(0, np.int32))
    into: Integers = field(default_factory=lambda: np.empty(0, np.int32))


def without_repeats(rows: Rows, cells: Cells, account: Account) -> tuple[Rows, Merged]:
    """Rows come in time order. They count once if a time or an attempt id shows them to be one event.

    Without either they are repeated practice, unless they stand under different sample names.
    """
    stamped, places = _suspects(rows, cells)
    if not len(places):
        return rows, Merged()
    sources, stamped = rows["source"][places], stamped[places]
    kcs = _contents(cells, _kc_columns(cells), sources).of_row
    attempts = events = _events(rows, cells, places)
    copies, may_merge = np.zeros(len(places), np.bool_), np.flatnonzero(stamped)
    if kcs_repeat := _has_equal_pairs(events.of_row, kcs):
        copies = _copies(cells, events.of_row, kcs, sources, stamped & (not _has_only_dates(rows)))
        may_merge = np.flatnonzero(stamped & ~copies)
    if kcs_repeat or not stamped.all():
        # Rows that differ in some other column, though not in KCs, are attempts of their own.
        event = events.of_row[may_merge]
        attempts = group_rows(event, count_earlier(event, kcs[may_merge]))
    first = may_merge[attempts.first_rows().take(attempts.of_row)]
    later = np.flatnonzero(first != may_merge)
    merged, into = may_merge[later], first[later]
    # A transaction without a step makes no row, and has been reported as that.
    has_step = rows["step"][places] != NO_STEP
    repeats, why = int(np.count_nonzero(copies & has_step)), "listed twice or under several samples"
    account.leave_out(repeats, why, note=f"Left out {counted(repeats, 'repeat')} of rows {why}.")
    if len(joining := np.flatnonzero(has_step[merged])):
        account.notes.append(
            f"Merged {counted(len(joining), 'row')} into the same attempt's row for another KC."
        )
    if copies.any() or len(merged):
        kept = np.ones(len(rows["source"]), np.bool_)
        kept[places[copies]] = kept[places[merged]] = False
        rows = select(rows, np.flatnonzero(kept))
    return rows, Merged(sources[merged[joining]], sources[into[joining]])


def _kc_columns(cells: Cells) -> set[int]:
    return {at for each in cells.fields.kc_models.values() for at in each}


def _events(rows: Rows, cells: Cells, places: Integers) -> Groups:
    """Groups the rows at these places that differ at most in their KCs, sample and unused columns."""
    fields, sources = cells.fields, rows["source"][places]
    # The keys that the rows are sorted by go first, which makes grouping quick.
    if "order" in rows:
        roles = [role for role in ("student", "time", "order", "step", "view") if role in rows]
        events = group_rows(*(_as_key(rows[role][places]) for role in roles))
        _check_agreement(cells, events, sources, rows["outcome"][places])
        return events
    leading = [_as_key(rows[role][places]) for role in ("student", "time") if role in rows]
    apart = {*(_kc_columns(cells) - set(fields.roles.values())), *fields.others, fields.roles.get("sample")}
    # The text of a time counts too, since two spellings of it are two rows.
    others = (
        _as_key(cells.columns[at][sources]) for at in cells.columns.keys() - apart - {fields.roles["student"]}
    )
    return group_rows(*leading, *others, rows["step"][places])


def _has_equal_pairs(events: Integers, kcs: Integers) -> bool:
    # The events are nearly in order, which a stable sort makes use of.
    return not run_starts(np.sort(events.astype(np.int64) << 32 | kcs, kind="stable")).all()


def _has_only_dates(rows: Rows) -> bool:
    """Equal rows with a date but no time of day are as likely to be practice as copies."""
    return "time" in rows and "order" not in rows and are_only_dates(rows["time"])


def _copies(
    cells: Cells, event: Integers, kcs: Integers, sources: Integers, is_exact: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """The rows that equal an earlier one. Without an exact time or an id, that must be in another sample."""
    keys = [event, kcs, _contents(cells, cells.fields.others, sources).of_row]
    if not is_exact.all():
        keys.append(np.where(is_exact, 0, count_earlier(event, kcs, cells.role("sample").codes[sources])))
    return count_earlier(*keys) > 0


def _suspects(rows: Rows, cells: Cells) -> tuple[NDArray[np.bool_], Integers]:
    """Which rows have a time or an id, and the places of those that need a closer look."""
    stamped = suspects = np.zeros(len(rows["source"]), np.bool_)
    # Two transactions can share a time, so only an attempt number tells that they are one.
    if "order" in rows or ("time" in rows and ("attempt" in rows or not cells.fields.layout.rolls_up)):
        stamped = ~stamped if "order" in rows else ~np.isnat(rows["time"])
        moments = rows["order"] if "order" in rows else clock(rows["student"], rows["time"]) // 1000
        tied = ~run_starts(rows["student"], moments)
        suspects = stamped & (tied | np.append(tied[1:], False))
    if len(cells.role("sample").values) > 1:
        suspects = suspects | ~stamped
    places = np.flatnonzero(suspects)
    steps = rows["step"][places]
    # Tied rows are often different steps, and dropping those saves work. But not if most steps come in runs.
    if not len(places) or np.count_nonzero(run_starts(steps)) < 0.75 * len(places):
        return stamped, places
    alike = group_rows(rows["student"][places], steps, rows["view"][places]).of_row
    return stamped, places[np.bincount(alike)[alike] > 1]


def _contents(cells: Cells, positions: Iterable[int], sources: Integers) -> Groups:
    """Groups some of the file's rows by what they have in these columns."""
    keys = [_as_key(cells.columns[at][sources]) for at in positions]
    return group_rows(*keys) if keys else Groups(np.zeros(len(sources), np.int32), 1)


def _as_key(column: Column) -> Integers:
    if isinstance(column, Uncoded):  # Of the rows and the values, the fewer are hashed.
        column = Coded.of(column.texts()) if len(column.codes) < len(column.values) else column.coded()
    key: NDArray[Any] = column.codes if isinstance(column, Coded) else column
    return key.view(np.int64) if key.dtype.kind == "M" else key


def _check_agreement(cells: Cells, events: Groups, sources: Integers, outcomes: Integers) -> None:
    differing = outcomes != outcomes.take(events.first_rows()).take(events.of_row)
    if differing.any():
        cause = "Another row has this student, item and attempt id, but a different outcome."
        raise cells.error(cause, int(sources[differing].min()), cells.fields.roles["order"])
