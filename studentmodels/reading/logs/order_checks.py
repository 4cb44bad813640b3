"""What orders practice, in words, and the columns that would order it otherwise."""

import numpy as np
import pyarrow as pa

from studentmodels.reading.logs.account import Account
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.measures import positions_by_row
from studentmodels.reading.logs.ordering import Rows
from studentmodels.reading.tables.column_parser import as_text
from studentmodels.reading.tables.dialect import first_rows
from studentmodels.reading.tables.headings import heading_key, split_family
from studentmodels.reading.tables.spellings import scores_of
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import group_rows, run_starts, sort_order
from studentmodels.support.wording import quoted

_ROWS_COMPARED = 2000


def order_in_words(cells: Cells, rows: Rows) -> str:
    headings, roles = cells.table.header.headings, cells.fields.roles
    by = [
        quoted(headings[roles[role]])
        for role in ("time", "order")
        if role in rows and roles.get(role, len(headings)) < len(headings)
    ]
    if "time" in rows and "time" not in roles:
        by = ["the time of the first correct attempt, or else the last one"]
    last = "the items from left to right" if cells.fields.items else "the order of the file"
    return ", then ".join([*by, last])


def ask_about_unused_order(cells: Cells, rows: Rows, account: Account) -> None:
    """Rows are in practice order. A column that may be a sequence must agree, where times leave it open."""
    if not cells.fields.sequences:
        return
    is_open = ~run_starts(rows["student"], *([rows["time"].view(np.int64)] if "time" in rows else []))
    if not is_open.any():
        return
    columns = {at: cells.columns[at][rows["source"]] for at in cells.fields.sequences}
    numbers = {at: positions_by_row(column) for at, column in columns.items()}
    changes = {at: np.where(is_open, np.diff(each, prepend=np.nan), 0) for at, each in numbers.items()}
    for at, change in changes.items():
        if not (falls := change < 0).any():
            continue
        is_id = group_rows(np.cumsum(~is_open), as_text(columns[at]).codes).count == len(change)
        # A trial's number may start again with each session, and sorting by it would shuffle the sessions.
        restarts = not is_id and bool((numbers[at][falls] == np.nanmin(numbers[at])).all())
        if restarts and any((other[falls] > 0).all() and not (other < 0).any() for other in changes.values()):
            continue
        heading, key = cells.table.header.headings[at], "order" if is_id or "time" in rows else "time"
        cause = "This looks like a sequence, and the rows are not in its order."
        if restarts:
            cause = "This looks like a sequence that starts again, so it may not order all practice."
        error = cells.error(cause, int(rows["source"][falls.argmax()]), at)
        advice = f"If it orders practice, map “{key}” to {quoted(heading)}, else to blank."
        account.ask(key, error, advice, **{key: "" if restarts else heading})
        return


def note_other_opportunities(cells: Cells, rows: Rows, account: Account) -> None:
    """Some exports count by the first transaction. The start of the file is enough to tell."""
    header = cells.table.header
    keys = [heading_key(heading) for heading in header.headings]
    pairs = [
        (positions[0], keys.index(key))
        for positions in cells.fields.kc_models.values()
        if (key := "opportunity" + heading_key(split_family(header.headings[positions[0]])[1])) in keys
    ]
    early = (
        np.flatnonzero(cells.file_rows[rows["source"]] < _ROWS_COMPARED) if pairs else np.empty(0, np.intp)
    )
    sources, students = rows["source"][early], rows["student"][early]
    if not ((np.diff(sources, prepend=0) < 0) & ~run_starts(students)).any():
        return
    sample = first_rows(cells.table.source, header, _ROWS_COMPARED)
    kc_at, count_at = pairs[0]
    places = cells.file_rows[sources]
    if not (known := places < len(sample)).any():
        return
    written = [sample[place] for place in places[known].tolist()]
    kcs = Coded.of(pa.array([row[kc_at] for row in written], pa.string())).codes
    counts = scores_of(pa.array([row[count_at].partition("~~")[0] for row in written], pa.string()))
    order = np.arange(len(kcs))[sort_order(students[known], kcs)]
    if ((np.diff(counts[order], prepend=np.nan) < 0) & ~run_starts(students[known][order], kcs[order])).any():
        account.notes.append(
            f"The file's own opportunities, in {quoted(header.headings[count_at])}, follow another order. "
            "They are counted afresh, by the time of the first correct attempt or else the last one."
        )
