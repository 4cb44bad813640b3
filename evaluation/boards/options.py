"""How a leaderboard is sorted and which columns it shows, as kept in the page's URL."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import urlencode

from django.http import QueryDict

from evaluation.boards.service import usual_ordering
from evaluation.runs.choosing import statistical_model_in
from registry.access import VERSION
from studentmodels import Traits
from studentmodels.fitting.figures import SCORE_FIELDS
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.models import AFM, EVERY_MODEL, STUDENT_MODELS
from studentmodels.ranking.leaderboard import COLUMNS, LIKELIHOOD_FIELDS, STUDENT_MODEL_FIELDS, Column


def _columns_of(board: str) -> dict[str, Column]:
    """Without those in which its student model never has a figure."""
    if board == EVERY_MODEL:
        return {field: COLUMNS[field] for field in STUDENT_MODEL_FIELDS if field != "observations"}
    traits = STUDENT_MODELS[board].traits
    never = {field for field, (_, scheme) in SCORE_FIELDS.items() if not SCHEMES[scheme].allows(traits)}
    never |= set() if traits.likelihood else {*LIKELIHOOD_FIELDS, "parameters"}
    return {field: column for field, column in COLUMNS.items() if field not in never}


def _number(query: QueryDict, name: str) -> int | None:
    return int(query[name]) if re.fullmatch("[0-9]{1,18}", query.get(name, "")) else None  # type: ignore[arg-type]


@dataclass(frozen=True)
class BoardOptions:
    board: str
    """A student model's name, or `all`."""
    ordering: str
    extra_fields: tuple[str, ...] = ()
    upload: int | None = None
    """A file of KC models that was just added, whose models are pointed out."""
    intervals: bool = False
    group: int | None = None
    """The board of all student models shows one group at a time, and at first only its leading runs."""
    shows_all: bool = False
    version: int | None = None
    added: int | None = None
    """A KC model that was just saved, which is pointed out."""

    @classmethod
    def from_query(cls, query: QueryDict, board: str = "") -> Self:
        """Unknown names are dropped, so that a mistyped link still opens the board."""
        board = board or statistical_model_in(query, or_all=True)
        ordering, chosen, columns = query.get("ordering", ""), query.getlist("columns"), _columns_of(board)
        return cls(
            board,
            ordering if ordering.removeprefix("-") in columns else usual_ordering(board),
            tuple(field for field, column in columns.items() if column.optional and field in chosen),
            _number(query, "upload"),
            query.get("intervals") == "1" or board == EVERY_MODEL,
            _number(query, "group"),
            query.get("show") == "all",
            _number(query, VERSION),
            _number(query, "added"),
        )

    @property
    def traits(self) -> Traits:
        return STUDENT_MODELS[self.board].traits

    @property
    def sorted_by(self) -> Column:
        return COLUMNS[self.ordering.removeprefix("-")]

    @property
    def ranked_by(self) -> Column:
        return self.sorted_by if self.sorted_by.best else COLUMNS[usual_ordering(self.board)]

    @property
    def columns(self) -> list[Column]:
        shown = {*self.extra_fields, self.sorted_by.field}
        if self.board == EVERY_MODEL or not self.traits.likelihood:
            shown.update(STUDENT_MODEL_FIELDS)
        return [each for each in _columns_of(self.board).values() if not each.optional or each.field in shown]

    @property
    def column_menu(self) -> dict[str, list[tuple[str, Column]]]:
        """The optional columns under their captions, each with its label there."""
        menu: dict[str, list[tuple[str, Column]]] = {}
        for column in _columns_of(self.board).values():
            if column.optional:
                caption, _, label = column.label.rpartition(": ")
                menu.setdefault("RMSE" if column.field.startswith("rmse_") else caption, []).append(
                    (label, column)
                )
        return menu

    @property
    def for_each_kind(self) -> list[Self]:
        """For the student models that can tell KC models apart. A board's usual ordering does not follow."""
        is_usual = self.ordering == usual_ordering(self.board)
        return [
            replace(self, board=name, ordering=usual_ordering(name) if is_usual else self.ordering)
            for name, kind in STUDENT_MODELS.items()
            if kind.traits.kcs != "unused"
        ]

    @property
    def query(self) -> str:
        values: dict[str, Any] = {
            "statistical_model": self.board != AFM.name and self.board,
            "ordering": self.ordering,
            "columns": self.extra_fields,
            "upload": self.upload,
            "added": self.added,
            "intervals": int(self.intervals and self.board != EVERY_MODEL),
            "group": self.group,
            "show": self.shows_all and "all",
            VERSION: self.version,
        }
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
