"""Adds a later file's log to an earlier one."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.hierarchy import with_step_ids
from studentmodels.data.log import Log
from studentmodels.data.texts import texts_at, with_newer_texts, without_texts
from studentmodels.errors import InputError
from studentmodels.support.wording import counted, quoted
from studentmodels.versions.carrying import Source, carried_models, spelled_as_in
from studentmodels.versions.names import places_of
from studentmodels.versions.pair import LogPair
from studentmodels.versions.repeats import (
    Repeats,
    in_sequence,
    repeats_by_count,
    repeats_by_sequence,
    repeats_by_stamps,
)
from studentmodels.versions.retimed import with_retimed
from studentmodels.versions.union import unite_rows

ADD, REPLACE = MODES = ("add", "replace")
ALL_NEW, REPEATED = OVERLAPS = ("none", "repeated")


class OverlapNeededError(InputError):
    """Nothing in the logs tells a repeated row from more practice. `overlap` does."""


def needs_overlap(columns: Collection[str]) -> bool:
    """Whether adding to a log with these columns needs `overlap`. So does adding a file that lacks them."""
    return "time" not in columns and "attempt_id" not in columns


def overlap_question(cause: str) -> OverlapNeededError:
    return OverlapNeededError(
        f"{cause}, so a repeated row looks like more practice. Say whether the file repeats earlier rows. "
        "Set overlap to “none” if all of its rows are new, or to “repeated” if a student's rows may start "
        "with some earlier ones."
    )


def append_log(log: Log, more: Log, *, mode: str = ADD, overlap: str | None = None) -> Log:
    """The next version of `log`, with the KC models and texts of both logs.

    `add` gives the rows of both, where a row that both have counts once. `replace` gives those of `more`.
    Without times or attempt ids, `add` needs `overlap`: `none` if all rows of `more` are new, or `repeated`
    if a student's rows may start with some that `log` has. So does a file that repeats rows at other times.
    """
    if mode not in MODES:
        raise InputError(f"The mode must be “add” or “replace”, not {quoted(str(mode))}.")
    if overlap not in (None, *OVERLAPS):
        raise InputError(f"The overlap must be “none” or “repeated”, not {quoted(str(overlap))}.")
    more = replace(more, kc_models=spelled_as_in(log, more.kc_models))
    pair = LogPair(log, more)
    repeats = _repeats(pair, mode, overlap)
    numbers = pair.step_numbers
    earlier_step = places_of(numbers.of_earlier, numbers.count)
    if mode == ADD:
        union = unite_rows(pair, repeats)
        made = Log(union.rows, pair.students, pair.steps, {}, more.report)
        earlier = Source(log, earlier_step, union.earlier_row)
        later = Source(more, places_of(numbers.of_later, numbers.count), union.later_row)
    else:
        made = more
        if "step_id" in pair.steps.column_names:
            ids = pair.steps["step_id"].combine_chunks().take(numbers.of_later)
            made = replace(more, steps=with_step_ids(more.steps, ids))
        earlier = Source(log, earlier_step[numbers.of_later], repeats.earlier_row)
        later = Source(more, np.arange(len(more.steps)), np.arange(len(more.rows)))
    made = replace(made, steps=without_texts(made.steps))
    for source in (earlier, later):
        made = with_newer_texts(made, *texts_at(source.log.steps, source.step))
    models = carried_models(made, earlier, later)
    notes = [*more.report.notes, *_notes(pair, repeats, mode)]
    notes += [
        f"Skipped the KC model {quoted(name)}, since none of its steps is left."
        for name, model in models.items()
        if not model.kcs
    ]
    return replace(
        made,
        kc_models={name: model for name, model in models.items() if model.kcs},
        report=replace(more.report, notes=tuple(notes), ungraded=int(np.count_nonzero(~made.graded()))),
    )


def new_rows(earlier: Log, later: Log) -> NDArray[np.bool_]:
    """Which rows of a later version have a first attempt that the earlier version lacks."""
    return _repeats(LogPair(earlier, later), REPLACE, None).is_new


def _repeats(pair: LogPair, mode: str, overlap: str | None) -> Repeats:
    if not (stamped := repeats_by_stamps(pair)):
        return _repeats_without_stamps(pair, mode, overlap)
    found = stamped.earlier_row if overlap == ALL_NEW else with_retimed(pair, stamped)
    if not (retimed := np.count_nonzero(found != stamped.earlier_row)):
        return stamped
    if mode == ADD and overlap is None:
        raise OverlapNeededError(
            f"About {retimed:,} of this file's rows look like earlier ones at other times, so they would "
            "count twice. Was it exported in another time zone, or did a spreadsheet cut its times? "
            "Export it as before, or add it again with overlap set to “repeated” to count them once, "
            "or to “none” if they are new."
        )
    return in_sequence(pair, found)


def _repeats_without_stamps(pair: LogPair, mode: str, overlap: str | None) -> Repeats:
    if mode == REPLACE:
        return repeats_by_count(pair)
    if overlap is None:
        cause = "The log and this file share no times or attempt ids"
        if pair.both_have("attempt_id"):
            cause = "This file uses the log's attempt ids for other attempts"
        raise overlap_question(cause)
    return repeats_by_sequence(pair, repeated=overlap == REPEATED)


def _notes(pair: LogPair, repeats: Repeats, mode: str) -> list[str]:
    new = int(np.count_nonzero(repeats.is_new))
    repeated = len(repeats.is_new) - new
    counted_once = f", and counted {counted(repeated, 'repeated row')} once" if repeated else ""
    notes = [f"Added {counted(new, 'new row')}{counted_once}."]
    if mode == REPLACE:
        notes = [
            f"Replaced the earlier rows: {counted(new, 'new row')}, {repeated:,} repeated "
            f"and {pair.split - repeated:,} gone."
        ]
    outcome = pair.column("outcome")
    before, after = outcome[repeats.earlier_row[~repeats.is_new]], outcome[pair.split :][~repeats.is_new]
    # The rest of a visit that a file's end cut has another outcome, which the union does not use.
    if (regraded := np.count_nonzero(before != after)) and (mode == REPLACE or not pair.rolled_up):
        notes.append(f"The file changed the outcome of {counted(int(regraded), 'earlier row')}.")
    if mode == REPLACE and 2 * repeated < pair.split:
        notes.append("Most earlier rows are gone. If the file holds only the latest rows, add it instead.")
    if not pair.student_numbers.shared and not pair.step_numbers.shared:
        notes.append(
            "The file shares no student and no step with the earlier rows. Is it of the same course?"
        )
    elif not pair.student_numbers.shared:
        notes.append("Every student in the file is new. If they are not, the export has changed their ids.")
    elif not pair.step_numbers.shared:
        notes.append("Every step in the file is new. If they are not, the export has changed their names.")
    return notes
