"""A KC model file as columns, and which of them name its steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from studentmodels.reading.kc_models.headings import KEY_ROLES, role_of
from studentmodels.reading.kc_models.matching import Keys, match_rows
from studentmodels.reading.logs.steps import joined_levels
from studentmodels.reading.tables.any_table import read_table
from studentmodels.reading.tables.columns import Columns
from studentmodels.reading.tables.dialect import score_width
from studentmodels.reading.tables.headings import heading_key, split_family
from studentmodels.reading.tables.source import Source
from studentmodels.reading.tables.spellings import matches, scores_by_row
from studentmodels.support.coded import Coded
from studentmodels.support.wording import quoted

NO_ITEM_COLUMN = "No column names the items. Add “Item”, “Step ID”, or “Problem Name” and “Step Name”."


@dataclass(frozen=True, eq=False)
class KCTable:
    cells: Columns
    headings: Sequence[str]
    columns: Sequence[Coded]
    roles: Sequence[str]
    """Of each column, as `role_of` names them, or `detail` for one that describes an item."""

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def source(self) -> Source:
        return self.cells.table.source

    @property
    def header_line(self) -> int:
        return self.cells.table.header.line

    def having(self, *roles: str) -> list[int]:
        return [at for at, role in enumerate(self.roles) if role in roles]

    def other_items(self) -> list[int]:
        """The columns headed like items that another was preferred to."""
        return [at for at in self.having("index") if role_of(self.headings[at]) in ("item", "problem")]

    def cell(self, row: int, at: int) -> str:
        return str(self.columns[at].values[self.columns[at].codes[row]].as_py())

    def lines(self, rows: Sequence[int]) -> list[int]:
        return self.cells.table.lines_of(self.cells.file_rows[list(rows)])

    def note_ignored(self, columns: Sequence[int], notes: list[str]) -> None:
        if columns:
            names = [quoted(self.headings[at]) if self.headings[at] else f"column {at + 1}" for at in columns]
            notes.append(f"Read no KCs from {', '.join(names[:5])}{' and others' if names[5:] else ''}.")

    def keys(self) -> Keys:
        keys = {self.roles[at]: self.columns[at].texts() for at in self.having(*KEY_ROLES)}
        if levels := [(split_family(self.headings[at])[1], self.columns[at]) for at in self.having("level")]:
            keys["hierarchy"] = joined_levels(levels)[0].texts()
        return keys


def read_kc_table(source: Source, notes: list[str]) -> KCTable:
    whole = read_table(source, _score_headings, notes)
    headings, columns = list(whole.headings), list(whole.columns)
    if whole.index is not None:
        headings, columns = ["", *headings], [whole.index, *columns]
    table = KCTable(whole.cells, headings, columns, _roles(headings, columns))
    for role in ("step_id", "hierarchy", "step"):
        if len(found := table.having(role)) > 1:
            cause = f"Columns {found[0] + 1} and {found[1] + 1} are both {quoted(headings[found[0]])}."
            raise source.error(f"{cause} Remove one.", table.header_line)
    return table


def note_unused(table: KCTable, notes: list[str]) -> None:
    unused = [*(at for at in table.having("index") if at > 1), *table.having("remark")]
    table.note_ignored([at for at in unused if not table.columns[at].equals("").all()], notes)


def _roles(headings: Sequence[str], columns: Sequence[Coded]) -> list[str]:
    """A Q-matrix may have a KC called `index` or `task`, so 0 and 1 after the items outweigh a heading."""
    roles = list(map(role_of, headings))
    after_items = next((at + 1 for at, role in enumerate(roles) if role in KEY_ROLES), 1)
    for at in range(after_items, len(roles)):
        if (
            headings[at]
            and roles[at] in ("index", "item", "student", "remark")
            and _is_zeros_and_ones(columns[at])
        ):
            roles[at] = ""
    marks = columns[after_items:-1]
    if heading_key(headings[-1]) in ("total", "sum") and marks and all(map(_is_zeros_and_ones, marks)):
        sums = sum(matches(each.values, "^1")[each.codes] for each in marks)
        roles[-1] = "remark" if (scores_by_row(columns[-1]) == sums).all() else roles[-1]
    return roles


def _score_headings(headings: Sequence[str]) -> float:
    roles = set(map(role_of, headings))
    names_steps = "step_id" in roles or {"hierarchy", "problem", "step"} <= roles
    if names_steps or ("model" in roles and roles.intersection(KEY_ROLES)):
        return 1
    # A known heading outweighs width, since a row may have more cells than the headings above it.
    # A row can hold a KC called `step`, but not in the first column.
    first = role_of(next(filter(None, headings), ""))
    known = len(headings) > 1 and (first in KEY_ROLES or ("kc" in roles and roles.intersection(KEY_ROLES)))
    return (1 + score_width(headings)) / 2 if known else score_width(headings) / 2


def with_item_column(table: KCTable, steps: pa.Table, beside: str = "KC") -> KCTable:
    """Of the columns that might name items, the one with most names that match. A tie goes to a heading."""
    named = table.having("problem", "item")
    vague = [at for at in named if heading_key(table.headings[at]) == "id"]  # It may only number the rows.
    if (len(named) == 1 and not vague) or (not named and table.having("step_id", "step")):
        return table
    unnamed = [at for at in table.having("", "index") if not _is_zeros_and_ones(table.columns[at])]
    leading = [at for at in unnamed if at < 2]
    if not named and not any(_items_named(table, at, steps) for at in leading):
        # Further right, a column of numbers could match by chance, unless it stands alone among marks.
        further = [
            at for at in unnamed if len(unnamed) == 1 or np.isnan(scores_by_row(table.columns[at])).any()
        ]
        leading = [at for at in further if _items_named(table, at, steps)] or leading
    if not (candidates := named + leading if named == vague else named):
        raise table.source.error(NO_ITEM_COLUMN, table.header_line)

    def merit(at: int) -> tuple[int, bool, bool]:
        return _items_named(table, at, steps), table.roles[at] == "problem", table.roles[at] != "index"

    best = max(candidates, key=merit)
    names = table.columns[best].texts()
    for rival in candidates:
        if merit(best)[0] and merit(rival) == merit(best) and not table.columns[rival].texts().equals(names):
            both = " and ".join(quoted(table.headings[at]) for at in (best, rival))
            cause = (
                f"{both} could both name the items. Head the right one “Item”, and remove any row numbers."
            )
            raise table.source.error(cause, table.header_line)
    if not named and match_rows({"item": pa.array([table.headings[best]])}, steps).count:
        raise table.source.error(
            f"The first row names an item. Add headings, such as “Item” and “{beside}”.", table.header_line
        )
    roles = ["index" if at in named else role for at, role in enumerate(table.roles)]
    roles[best] = "item"
    return replace(table, roles=roles)


def _items_named(table: KCTable, at: int, steps: pa.Table) -> int:
    return match_rows({"item": table.columns[at].sorted().values}, steps).count


def _is_zeros_and_ones(column: Coded) -> bool:
    """More than two rows of 0 and 1 are no row names."""
    return len(column.codes) > 2 and bool(matches(column.values, r"^(?:[01](?:\.0)?)?$")[column.codes].all())
