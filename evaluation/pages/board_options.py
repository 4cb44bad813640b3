"""How a leaderboard is sorted and which columns it shows, as kept in the page's URL."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import urlencode

from django.http import QueryDict

from studentmodels.leaderboard import COLUMNS, DEFAULT_ORDERING, Column

OPTIONAL_COLUMNS = [column for column in COLUMNS.values() if column.optional]


@dataclass(frozen=True)
class BoardOptions:
    ordering: str = DEFAULT_ORDERING
    extra_fields: tuple[str, ...] = ()
    upload: int | None = None
    """A file of KC models that was just added, whose models are pointed out."""
    intervals: bool = False

    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        """Unknown names are dropped, so that a mistyped link still opens the board."""
        ordering = query.get("ordering", "")
        upload = query.get("upload", "")
        chosen = query.getlist("columns")
        return cls(
            ordering if ordering.removeprefix("-") in COLUMNS else DEFAULT_ORDERING,
            tuple(column.field for column in OPTIONAL_COLUMNS if column.field in chosen),
            int(upload) if re.fullmatch("[0-9]{1,18}", upload) else None,
            query.get("intervals") == "1",
        )

    @property
    def sorted_by(self) -> Column:
        return COLUMNS[self.ordering.removeprefix("-")]

    @property
    def ranked_by(self) -> Column:
        return self.sorted_by if self.sorted_by.best else COLUMNS[DEFAULT_ORDERING]

    @property
    def columns(self) -> list[Column]:
        shown = {*self.extra_fields, self.sorted_by.field}
        return [column for column in COLUMNS.values() if not column.optional or column.field in shown]

    @property
    def query(self) -> str:
        values: dict[str, Any] = {
            "ordering": self.ordering,
            "columns": self.extra_fields,
            "upload": self.upload,
        }
        values["intervals"] = int(self.intervals)
        return urlencode({name: value for name, value in values.items() if value}, doseq=True)

    @property
    def with_intervals_toggled(self) -> Self:
        return replace(self, intervals=not self.intervals)

    def direction(self, column: Column) -> str | None:
        """The value of `aria-sort` for a column's heading."""
        if column != self.sorted_by:
            return None
        return "descending" if self.ordering.startswith("-") else "ascending"

    def after_click(self, column: Column) -> Self:
        """A first click on a heading puts the best on top, and a second reverses that."""
        descending = self.direction(column) == "ascending" if column == self.sorted_by else column.best > 0
        return replace(self, ordering=f"-{column.field}" if descending else column.field)
