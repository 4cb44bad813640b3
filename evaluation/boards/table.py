"""Ranked rows laid out as a table. Cells are built here: a template is too slow for thousands of them."""

from dataclasses import dataclass
from html import escape
from itertools import groupby
from operator import itemgetter

from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from evaluation.boards.options import BoardOptions
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.models import EVERY_MODEL, STEP_AVERAGE, label_of
from studentmodels.ranking.leaderboard import (
    COLUMNS,
    Column,
    Row,
    is_close_to_best,
    marked_name,
    note_on,
    show_gap,
)

_CLOSE_IN_WORDS = '<span class="visually-hidden"> (cannot be told from the best)</span>'


@dataclass(frozen=True)
class Heading:
    column: Column
    label: str
    direction: str | None
    query: str


@dataclass(frozen=True)
class Family:
    """A caption over neighbouring columns of one kind."""

    label: str
    span: int


@dataclass(frozen=True)
class Line:
    row: Row
    opening: SafeString
    """The row up to the model's name, which the template follows with badges."""
    caveat_mark: SafeString
    cells: SafeString


@dataclass(frozen=True)
class Group:
    number: int
    observations: int
    lines: list[Line]


@dataclass(frozen=True)
class Figure:
    column: Column
    text: str
    is_best: bool
    unearned: str
    """“optimistic” or “self-reported”, if it is."""
    note: str


def figures_of(row: Row) -> dict[str, Figure]:
    """Every figure of one ranked row, by field."""
    return {
        field: Figure(
            column,
            column.show(row[field]),
            field in row["best"],
            _unearned(row, field),
            note_on(row, column.field),
        )
        for field, column in COLUMNS.items()
        if field != "name"
    }


class BoardTable:
    def __init__(self, listing: list[Row], options: BoardOptions) -> None:
        self._names_student_models = options.board == EVERY_MODEL
        label, family = (_measure_of, _scheme_of) if self._names_student_models else (_label_of, _family_of)
        self.headings = [
            Heading(column, label(column), options.direction(column), options.after_click(column).query)
            for column in options.columns
        ]
        self._figure_columns = [column for column in options.columns if column.field != "name"]
        self.families = [
            Family(caption, len(list(columns))) for caption, columns in groupby(self._figure_columns, family)
        ]
        self._intervals = options.intervals
        self.has_leads = any(row[f"gap_{scheme}"] is not None for row in listing for scheme in SCHEMES)
        self.has_unearned = any(row["unearned"] for row in listing)
        self.footnotes: dict[str, int] = {}
        self.groups = [self._group(list(rows)) for _, rows in groupby(listing, itemgetter("group"))]
        self.model_options = [
            _model_options([row for row in listing if row["id"]], chosen) for chosen in range(2)
        ]

    def _group(self, rows: list[Row]) -> Group:
        widest_gap = max(row["delta_aic"] or 0 for row in rows)
        lines = [
            Line(
                row,
                _opening(row, self._names_student_models),
                mark_safe(self._note_mark(row["caveat"])),
                self._cells(row, widest_gap),
            )
            for row in rows
        ]
        return Group(rows[0]["group"], rows[0]["observations"], lines)

    def _cells(self, row: Row, widest_gap: float) -> SafeString:
        cells = []
        for column in self._figure_columns:
            content = escape(column.show(row[column.field]))
            if column.field == "delta_aic" and row["delta_aic"] is not None:
                content += _gap_bar(row["delta_aic"] / widest_gap if widest_gap else 0)
            elif column.field in row["best"]:
                content = f'<span class="best">{content}<span class="visually-hidden"> (best)</span></span>'
            elif word := _unearned(row, column.field):
                said = f'<span class="visually-hidden"> ({word})</span>'
                content = f'<span class="unearned" title="{word.capitalize()}">{content}{said}</span>'
            elif is_close_to_best(row, column.field):
                content = f'<span class="close">{content}{_CLOSE_IN_WORDS}</span>'
            if self._intervals and (gap := show_gap(row, column.field)):
                content += '<small class="gap">{} <br>{}</small>'.format(*gap.split(" ", 1))
            if note := note_on(row, column.field):
                content = self._note_mark(note) + content
            cells.append(f"<td>{content}</td>")
        return mark_safe("".join(cells))

    def _note_mark(self, note: str) -> str:
        if not note:
            return ""
        number = self.footnotes.setdefault(note, len(self.footnotes) + 1)
        return (
            f'<button class="note-mark" type="button" popovertarget="note-{number}" '
            f'aria-label="Note {number}">[{number}]</button>'
        )


def _unearned(row: Row, field: str) -> str:
    if field not in row["unearned"]:
        return ""
    return "optimistic" if row["found_by_search"] else row["mark"]


def _opening(row: Row, names_student_model: bool) -> SafeString:
    name = escape(row["name"])
    title, text = (
        f"{name}: {escape(row['description'][:300])}" if row["description"] else name,
        f"<bdi>{name}</bdi>",
    )
    if pk := row["external_id"]:
        anchor, url = f"external-{pk}", reverse("external-analysis-detail", args=[pk])
    elif row["id"] and not names_student_model:
        anchor, url = f"model-{row['id']}", reverse("kc-model-detail", args=[row["id"]])
    else:
        anchor, url = f"run-{row['run_id']}", reverse("run-detail", args=[row["run_id"]])
        label = escape(label_of(row["statistical_model"]))
        text = f'{label} <span class="with">with {text}</span>' if row["id"] else label
        if not row["id"] and row["statistical_model"] != STEP_AVERAGE.name:
            text += ' <span class="with">with no KCs</span>'
    is_line = names_student_model and row["statistical_model"] == STEP_AVERAGE.name
    line, badge = (
        (' class="line-to-beat"', ' <span class="badge">The line to beat</span>') if is_line else ("", "")
    )
    return mark_safe(
        f'<tr id="{anchor}"{line}><th scope="row" class="pinned"><div class="model">'
        f'<span class="rank">{row["rank"] or "–"}</span>'
        f'<span class="name"><a href="{url}" title="{title}">{text}</a>{badge}'
    )


def _model_options(listing: list[Row], chosen: int) -> SafeString:
    return mark_safe(
        "".join(
            f'<option value="{row["id"]}"{" selected" * (place == chosen)}>{escape(name)}</option>'
            for place, (row, name) in enumerate(zip(listing, map(marked_name, listing), strict=True))
        )
    )


def _label_of(column: Column) -> str:
    return column.label


def _measure_of(column: Column) -> str:
    """Its label under the caption of its scheme."""
    return "RMSE" if column.field.startswith("rmse_") else column.label.partition(":")[0]


def _scheme_of(column: Column) -> str:
    return column.label.rpartition(": ")[2]


def _family_of(column: Column) -> str:
    if column.field.startswith("rmse_"):
        return "Cross-validated RMSE"
    return "Information criteria" if column.field in {"aic", "delta_aic", "bic"} else ""


def _gap_bar(share: float) -> str:
    return f'<svg class="gap-bar" aria-hidden="true"><rect width="{share:.1%}" height="100%"/></svg>'
