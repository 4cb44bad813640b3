"""The page of all student models: a ranking, calibration, and a grid of KC models by student models."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from evaluation.boards.options import BoardOptions
from evaluation.boards.pages import back
from evaluation.boards.service import Board, leaderboard
from evaluation.boards.table import BoardTable
from evaluation.boards.work import WorkSummary
from evaluation.runs import asking
from evaluation.runs.service import calibration
from evaluation.web.forms import errors_as_messages
from evaluation.web.public import open_if_published
from jobs.models import Job
from registry.access import visible_dataset
from registry.contents import row_columns
from registry.models import Dataset, Role
from studentmodels import StudentModel
from studentmodels.models import AFM, EVERY_MODEL, STEP_AVERAGE, STUDENT_MODELS
from studentmodels.ranking.choosing import best_kc_model, left_out
from studentmodels.ranking.leaderboard import BY_NEXT_ANSWER, Row, rank_models, run_title

_FEW_RUNS, _FEW_KC_MODELS = 5, 8
_MOST_CALIBRATED = 6
_SHADES = 4


@dataclass(frozen=True)
class Cell:
    kind: StudentModel
    applies: bool
    row: Row | None
    is_pending: bool
    shade: int
    """From 1 to `_SHADES`, by how far it is below the step average. Otherwise 0."""


@dataclass(frozen=True)
class GridLine:
    kc_model: Row | None
    """Any of its rows. None on the line of the runs without one."""
    cells: list[Cell]


@open_if_published
@require_http_methods(["GET", "HEAD", "POST"])
def student_models(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk, Role.PUBLIC)
    if request.method == "POST":
        with errors_as_messages(request):
            _ask(dataset, request.POST.get("fit", ""))
        return back(request, request.get_full_path())
    options = BoardOptions.from_query(request.GET, EVERY_MODEL)
    board = leaderboard(dataset, options.ordering, EVERY_MODEL)
    groups = {row["group"]: row["observations"] for row in board.results}
    chosen = options.group if options.group in groups else 1
    rows = [row for row in board.results if row["group"] == chosen]
    context: dict[str, Any] = {
        "dataset": dataset,
        "options": options,
        "board": board,
        "work": WorkSummary(board.jobs, finished=sum(not row["external_id"] for row in board.results)),
        "pending": board.pending or dataset.status == Dataset.Status.IMPORTING,
        "groups": groups,
        "group": chosen,
    }
    if rows:
        context |= _group_context(dataset, board, rows, options)
    return render(request, "pages/student_models.html", context)


def _ask(dataset: Dataset, wanted: str) -> None:
    """`wanted` is a student model or `all`, then a KC model's id if it is for one. Empty fills in schemes."""
    name, _, model_id = wanted.partition(" ")
    if not wanted:
        asking.fill_in_schemes(dataset)
    elif name in (*STUDENT_MODELS, EVERY_MODEL) and not model_id:
        asking.fit_board(dataset, name)
    elif name in (*STUDENT_MODELS, EVERY_MODEL):
        for model in dataset.kc_models.all():
            if str(model.pk) == model_id:
                asking.fit_kc_model(model, name)


def _group_context(dataset: Dataset, board: Board, rows: list[Row], options: BoardOptions) -> dict[str, Any]:
    by_merit = sorted(rows, key=lambda row: (bool(row["mark"]), row[BY_NEXT_ANSWER] or 1))
    leaders = list({_family(row): row for row in reversed(by_merit)}.values())
    leaders.sort(key=by_merit.index)
    # However many KC models lead, each student model keeps its best run in view.
    listed = (
        rows
        if options.shows_all
        else [row for at, row in enumerate(rows) if at < _FEW_RUNS or row in leaders]
    )
    reasons, fitted = left_out(row_columns(dataset)), {row["statistical_model"] for row in board.results}
    kinds = [kind for name, kind in STUDENT_MODELS.items() if name not in reasons or name in fitted]
    grid, shown = _grid(board, by_merit, kinds), leaders[:_MOST_CALIBRATED]
    runs = dataset.runs.select_related("kc_model").in_bulk([row["run_id"] for row in shown])
    chosen = best_kc_model(rank_models(row for row in rows if row["statistical_model"] == AFM.name))
    best = next(
        (line for line in grid if chosen and line.kc_model and line.kc_model["id"] == chosen["id"]), None
    )
    return {
        "finding": rows[0]["finding"],
        "table": BoardTable(listed, options),
        "runs": len(rows),
        "is_cut": len(listed) < len(rows),
        "more_kc_models": 0 if options.shows_all else max(len(grid) - 1 - _FEW_KC_MODELS, 0),
        "grid": grid if options.shows_all else grid[: _FEW_KC_MODELS + 1],
        "kinds": kinds,
        "left_out": reasons,
        "unfinished_columns": {cell.kind.name for line in grid for cell in line.cells if _can_be_asked(cell)},
        "best_kc_model": best and best.kc_model,
        "untried": [
            cell.kind.traits.label
            for cell in (best.cells if best else ())
            if _can_be_asked(cell) and cell.kind.name not in reasons
        ],
        "calibration": [
            each | {"run": run_title(row)}
            for row in shown
            if row["run_id"] in runs
            for each in calibration(runs[row["run_id"]], dataset)
        ],
    }


def _family(row: Row) -> tuple[str, int | None]:
    return row["statistical_model"], row["external_id"]


def _can_be_asked(cell: Cell) -> bool:
    return cell.applies and not cell.row and not cell.is_pending


def _grid(board: Board, by_merit: list[Row], kinds: list[StudentModel]) -> list[GridLine]:
    """The runs without a KC model come first, then the KC models by their best run."""
    runs = {(row["id"], row["statistical_model"]): row for row in by_merit}
    pending = {(job.kc_model_id, job.statistical_model) for job in board.jobs if job.state in Job.UNFINISHED}
    line = runs.get((None, STEP_AVERAGE.name), {}).get(BY_NEXT_ANSWER)
    best = by_merit[0][BY_NEXT_ANSWER]

    def cell(model_id: int | None, kind: StudentModel) -> Cell:
        row, shade = runs.get((model_id, kind.name)), 0
        if row and line and row[BY_NEXT_ANSWER] and row[BY_NEXT_ANSWER] < line and not row["mark"]:
            shade = 1 + round((_SHADES - 1) * (line - row[BY_NEXT_ANSWER]) / (line - best))
        applies = kind.traits.kcs != ("unused" if model_id else "needed")
        return Cell(kind, applies, row, (model_id, kind.name) in pending, shade)

    models: dict[int | None, Row | None] = {None: None}
    for row in by_merit:
        models.setdefault(row["id"], row)
    return [GridLine(row, [cell(pk, kind) for kind in kinds]) for pk, row in models.items()]
