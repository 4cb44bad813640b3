"""How a leaderboard is sorted and which columns it shows, as kept in the page's URL."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import urlencode

from django.http import QueryDict

from studentmodels.fitting.folds import SCHEMES
from studentmodels.fitting.statistical_models import AFM, STATISTICAL_MODELS, StatisticalModel
from studentmodels.ranking.leaderboard import COLUMNS, DEFAULT_ORDERING, Column

_BY_SCHEME = ("rmse", "auc", "log_loss", "trained")


def statistical_model_in(query: QueryDict) -> StatisticalModel:
    return STATISTICAL_MODELS.get(query.get("statistical_model", "").lower(), AFM)


def _columns_of(kind: StatisticalModel) -> dict[str, Column]:
    """Without those of the schemes that it cannot be scored on."""
    never = {f"{name}_{scheme}" for name in _BY_SCHEME for scheme in SCHEMES if scheme not in kind.schemes}
    return {field: column for field, column in COLUMNS.items() if field not in never}


@dataclass(frozen=True)
class BoardOptions:
    ordering: str = DEFAULT_ORDERING
    extra_fields: tuple[str, ...] = ()
    upload: int | None = None
    """A file of KC models that was just added, whose models are pointed out."""
    intervals: bool = False
    kind: StatisticalModel = AFM

    @classmethod
    def from_query(cls, query: QueryDict) -> Self:
        """Unknown names are dropped, so that a mistyped link still opens the board."""
        ordering = query.get("ordering", "")
        upload = query.get("upload", "")
        chosen = query.getlist("columns")
        kind = statistical_model_in(query)
        columns = _columns_of(kind)
        return cls(
            ordering if ordering.removeprefix("-") in columns else DEFAULT_ORDERING,
            tuple(field for field, column in columns.items() if column.optional and field in chosen),
            int(upload) if re.fullmatch("[0-9]{1,18}", upload) else None,
            query.get("intervals") == "1",
            kind,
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
        return [each for each in _columns_of(self.kind).values() if not each.optional or each.field in shown]

    @property
    def column_menu(self) -> dict[str, list[tuple[str, Column]]]:
        """The optional columns under their captions, each with its label there."""
        menu: dict[str, list[tuple[str, Column]]] = {}
        for column in _columns_of(self.kind).values():
            if column.optional:
                caption, _, label = column.label.rpartition(": ")
                menu.setdefault(caption, []).append((label, column))
        return menu

    @property
    def for_each_kind(self) -> list[Self]:
        return [replace(self, kind=kind) for kind in STATISTICAL_MODELS.values()]

    @property
    def query(self) -> str:
        values: dict[str, Any] = {
            "statistical_model": self.kind != AFM and self.kind.name,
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
