"""From a student × item matrix to a row for each answer."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from studentmodels.data.log import Outcome
from studentmodels.reading.logs.account import Account
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.outcomes import describe_values, read_values
from studentmodels.reading.logs.quizzes import Item
from studentmodels.reading.tables.column_parser import as_text, blank_cells
from studentmodels.reading.tables.headings import heading_key
from studentmodels.reading.tables.spellings import is_missing, scores_of
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import look_up
from studentmodels.support.wording import counted, first_of, quoted

_MOST_NAMED = 30
_TOTALS = re.compile("(total|sum|raw)(score|points|correct)?|ncorrect|grade|age")
_ABOUT_STUDENTS = re.compile(
    "sex|gender|(fe)?male|girl|boy|group|treat(ed|ment)?|control|cohort|passed|ell|iep|frl"
)


def as_long_table(cells: Cells, account: Account) -> Cells:
    """A row for each filled cell. A student meets the items from left to right."""
    source, header = cells.table.source, cells.table.header
    if cells.fields.layout.find_items:
        cells = _without_summaries(cells, account)
    items = _checked_items(cells, account)
    answers = Coded.concatenate([_scores(cells.text(item.position), item.full_marks) for item in items])
    names = Coded.of(pa.array([item.name for item in items]))
    outcomes = Coded(answers.codes.reshape(len(items), len(cells)).T.ravel(), answers.values)
    problems = Coded(np.tile(names.codes, len(cells)), names.values)
    counts = np.full(len(cells), len(items))
    if (is_blank := is_missing(answers.values)).any():
        filled = look_up(~is_blank, outcomes.codes)
        counts, places = filled.reshape(len(cells), -1).sum(axis=1), np.flatnonzero(filled)
        problems, outcomes = problems[places], outcomes[places]
    source.check_answers(len(outcomes.codes))
    if not len(outcomes.codes):
        raise source.error("The matrix has no answers.", header.line)
    added = {"problem": problems, "outcome": outcomes}
    if cells.fields.settings.skip_value:
        added["skip_mark"] = added["outcome"]
    if "student" not in cells.fields.roles:
        account.notes.append("No column names the students, so each row is one.")
        added["student"] = as_text(np.arange(1, len(cells) + 1)).repeat(counts)
    roles = {role: len(header.headings) + number for number, role in enumerate(added)}
    columns = {at: cells.columns[at].repeat(counts) for at in replace(cells.fields, items=()).positions()}
    columns |= {roles[role]: column for role, column in added.items()}
    fields = replace(cells.fields, roles=cells.fields.roles | roles, items=items)
    return Cells(cells.table, columns, cells.file_rows.repeat(counts), fields)


def _without_summaries(cells: Cells, account: Account) -> Cells:
    """A quiz export ends with lines of averages, which have no time."""
    if "time" not in cells.fields.roles:
        return cells
    untimed = blank_cells(cells.columns[cells.fields.roles["time"]])
    account.leave_out(int(untimed.sum()), "of averages, or otherwise without an attempt's time")
    return cells.without(untimed)


def _checked_items(cells: Cells, account: Account) -> list[Item]:
    source, header, items = cells.table.source, cells.table.header, list(cells.fields.items)
    if not items:
        raise source.error("The matrix has no column for an item.", header.line)
    name, times = Counter(item.name for item in items).most_common(1)[0]
    if times > 1:
        cause = (
            f"Several columns are {quoted(name)}. Rename them, or set “headings” to false if there are none."
        )
        raise source.error(cause, header.line)
    if cells.fields.settings.ignore is None and not cells.fields.layout.find_items:
        items = _asking_about_strangers(cells, items, account)
    named = first_of([quoted(item.name) for item in items[:_MOST_NAMED]], len(items))
    account.notes.append(f"Took {counted(len(items), 'column')} for the items: {named}.")
    if traits := [quoted(item.name) for item in items if _ABOUT_STUDENTS.fullmatch(heading_key(item.name))]:
        account.notes.append(f"If {' or '.join(traits)} describes the students, list it under “ignore”.")
    return items


def _asking_about_strangers(cells: Cells, items: list[Item], account: Account) -> list[Item]:
    """Without totals, and the columns that mostly hold something else where others hold outcomes."""
    columns = [cells.text(item.position) for item in items]
    values = columns[0].values  # The items share them.
    scores = scores_of(values)
    is_odd = (read_values(values, cells.fields.settings) == Outcome.UNKNOWN.value) & ~(
        (scores > 0) & (scores < 1)
    )
    votes = np.select([is_missing(values), is_odd], [0, 1], -1).astype(np.int8)
    strange = np.array([bool(_TOTALS.fullmatch(heading_key(item.name))) for item in items])
    if (votes > 0).any():
        strange |= [votes.take(column.codes).sum() > 0 for column in columns]
    if not strange.any() or strange.all() or np.count_nonzero(~strange) < 2:
        return items
    strangers = [items[at].name for at in np.flatnonzero(strange)]
    named = first_of([quoted(name) for name in strangers[:_MOST_NAMED]], len(strangers))
    held = describe_values(Coded.of(columns[int(strange.argmax())].texts()))
    cause = f"{named} may not be an item, since it has {held}."
    if len(strangers) > 1:
        cause = f"{named} may not be items. The first has {held}."
    advice = "List the columns that are no items under “ignore”."
    account.ask("ignore", cells.table.source.error(cause), advice, ignore=strangers)
    return [item for item, is_strange in zip(items, strange, strict=True) if not is_strange]


def _scores(column: Coded, full_marks: float | None) -> Coded:
    """As shares of the item's own full marks."""
    if full_marks is None:
        return column
    shares = np.clip(scores_of(column.values) / full_marks, 0, 1)
    texts = zip(column.values.to_pylist(), shares.tolist(), strict=True)
    return column.renamed(pa.array([text if np.isnan(share) else f"{share:.4g}" for text, share in texts]))
