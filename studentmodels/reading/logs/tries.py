"""One answer on several rows: a row for each retry and hint, or for each of the item's skills."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Outcome
from studentmodels.reading.logs.account import Account, is_many
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.layouts import LONG_TABLE
from studentmodels.reading.logs.ordering import Rows, select
from studentmodels.reading.logs.repeats import Merged
from studentmodels.support.grouping import (
    Integers,
    count_distinct,
    count_earlier,
    group_rows,
    run_starts,
    sort_order,
)
from studentmodels.support.wording import counted

_ENOUGH_TO_TELL_FROM_CHANCE = 15
_NEARLY_ALL = 0.97
_SIGNS = {
    "one_answer": "repeat the student, item and outcome of an earlier row, like one answer's several skills",
    "retries": "follow a wrong answer to the same item, and hardly any a right one, like retries",
}


def first_tries(rows: Rows, account: Account) -> Rows:
    """By the attempt's number, which starts again when a student returns to the item. Rows are in order."""
    order = np.arange(len(rows["try"]))[sort_order(rows["student"], rows["step"], rows["view"])]
    number = rows["try"][order]
    is_new = run_starts(*(rows[role][order] for role in ("student", "step", "view")))
    first = np.empty(len(order), np.bool_)
    # Tries may be counted from 0 or from 1, and a blank number is -1.
    first[order] = (number <= 1) & (is_new | (number <= np.roll(number, 1)) | (np.roll(number, 1) < 0))
    account.leave_out(int(np.count_nonzero(~first)), "after a first try", as_told=True)
    return select(rows, first)


def with_runs_settled(rows: Rows, merged: Merged, cells: Cells, account: Account) -> tuple[Rows, Merged]:
    """Where a student's next row is of the same item, does as the mapping says, or asks if it must."""
    choice = cells.fields.settings.same_item
    if choice == "practice" or (choice is None and cells.fields.layout is not LONG_TABLE):
        return rows, merged
    order = None if choice == "retries" else _gathering_stacked_skills(rows, cells)
    gathered = rows if order is None else {role: column[order] for role, column in rows.items()}
    follows = ~run_starts(gathered["student"], gathered["step"], gathered["view"])
    if choice is None and not (choice := _asked(gathered, np.flatnonzero(follows), cells, account)):
        return rows, merged
    rows = gathered
    before = np.roll(rows["outcome"], 1)
    if choice == "retries":
        follows &= before != Outcome.CORRECT.value
        account.leave_out(int(follows.sum()), "after a first try", as_told=True)
        orphans = np.isin(merged.into, rows["source"][follows])
        account.leave_out(int(orphans.sum()), "for another KC of such a try", as_told=True)
        return select(rows, ~follows), Merged(merged.sources[~orphans], merged.into[~orphans])
    follows &= (before == rows["outcome"]) & _at_the_same_time(rows)
    if follows.any():
        account.notes.append(f"Merged {counted(int(follows.sum()), 'row')} into the same answer's first row.")
    leader = np.arange(len(cells))
    leader[rows["source"]] = rows["source"][np.flatnonzero(~follows)[np.cumsum(~follows) - 1]]
    sources = np.append(merged.sources, rows["source"][follows])
    into = leader[np.append(merged.into, rows["source"][follows])]
    return select(rows, ~follows), Merged(sources, into)


def _gathering_stacked_skills(rows: Rows, cells: Cells) -> Integers | None:
    """An order that puts an answer's rows together, for a file that lists each skill's answers in turn.

    Its sign is that a student's items come again under another KC, nearly always with the same outcome.
    """
    columns = [cells.text(at)[rows["source"]] for each in cells.fields.kc_models.values() for at in each]
    if "time" in rows or "order" in rows or not columns:
        return None
    kcs, step = group_rows(*(column.codes for column in columns)).of_row, rows["step"]
    if group_rows(step, kcs).count == count_distinct(step):
        return None
    answers = group_rows(rows["student"], step, count_earlier(rows["student"], step, kcs))
    first = answers.first_rows().take(answers.of_row)
    later = first != np.arange(len(first))
    agree = rows["outcome"][later] == rows["outcome"][first[later]]
    if later.sum() < 2 or not _is_worth_asking(int(later.sum()), rows) or agree.mean() < _NEARLY_ALL:
        return None
    return np.argsort(first, kind="stable")


def _is_worth_asking(count: int, rows: Rows) -> bool:
    return is_many(count, len(rows["source"])) or count >= 0.25 * len(rows["source"])


def _at_the_same_time(rows: Rows) -> NDArray[np.bool_] | bool:
    """Which rows have the time of the row before. In a log without times, all count."""
    return ~run_starts(rows["time"].view(np.int64)) if "time" in rows else True


def _asked(rows: Rows, places: Integers, cells: Cells, account: Account) -> str | None:
    """The likeliest answer, if the runs do not look like plain practice."""
    kc_columns = [at for each in cells.fields.kc_models.values() for at in each]
    if not len(places) or cells.fields.roles["problem"] in kc_columns:
        return None
    outcome, before = rows["outcome"][places], rows["outcome"][places - 1]
    other_kc = np.zeros(len(places), np.bool_)
    for at in kc_columns:
        other_kc |= (
            cells.text(at).codes[rows["source"][places]] != cells.text(at).codes[rows["source"][places - 1]]
        )
    many, wrong = len(places) >= _ENOUGH_TO_TELL_FROM_CHANCE, before != Outcome.CORRECT.value
    same_time = np.zeros(len(places), np.bool_)
    if "time" in rows:
        times = rows["time"][places]
        same_time = (times == rows["time"][places - 1]) & (times != times.astype("datetime64[D]"))
    telling = other_kc | same_time
    # Whoever has chosen a try number, or none, has answered that question.
    may_be_retries = (
        cells.fields.settings.attempt is None and np.mean(rows["outcome"] == Outcome.CORRECT.value) > 0.25
    )
    if telling.sum() > 1 and (outcome == before)[telling].mean() >= _NEARLY_ALL:
        guess, count = "one_answer", int(telling.sum())
    elif many and (outcome == before).all() and 0.1 < wrong.mean() < 0.9:
        guess, count = "one_answer", len(places)
    elif many and wrong.mean() >= _NEARLY_ALL and may_be_retries:
        guess, count = "retries", len(places)
    else:
        return None
    if not _is_worth_asking(count, rows):
        return None
    cause = f"{counted(count, 'row')} {_SIGNS[guess]}."
    advice = f"Set “same_item” to “{guess}” if so, or to “practice” to count each."
    line = cells.line(int(rows["source"][places[0]]))
    account.ask("same_item", cells.table.source.error(cause, line), advice, same_item=guess)
    return guess
