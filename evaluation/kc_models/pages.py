from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from evaluation.analyses.service import analyses_of
from evaluation.boards import service as boards
from evaluation.boards.table import figures_of
from evaluation.boards.work import WorkSummary
from evaluation.datasets import deletion
from evaluation.kc_models.forms import KCModelForm
from evaluation.runs import asking
from evaluation.runs.standings import Standing, side_by_side
from evaluation.searches.results import KIND as SEARCH
from evaluation.web.editing import delete_page, edit_page
from evaluation.web.public import open_if_published
from registry import services
from registry.access import visible_kc_model
from registry.contents import row_columns
from registry.models import Role
from studentmodels import StudentModel
from studentmodels.fitting.schemes import USES_OUTCOMES
from studentmodels.ranking.choosing import usual_models
from studentmodels.ranking.leaderboard import COLUMNS

_SIDE_BY_SIDE = (
    "rmse_next_answer",
    "rmse_student",
    "auc_student",
    "log_loss_student",
    "parameters",
    "log_likelihood",
    "aic",
    "bic",
)


@open_if_published
@require_http_methods(["GET", "HEAD", "POST"])
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    """Posting fits the student models that it lacks."""
    model = visible_kc_model(request, pk, Role.PUBLIC)
    if request.method == "POST":
        asking.fit_kc_model(model)
        return redirect("kc-model-detail", pk)
    standings = side_by_side(model)
    board = boards.leaderboard(model.dataset)
    work = WorkSummary([job for job in board.jobs if job.kc_model_id == pk], finished=0)
    context = {"dataset": model.dataset, "kc_model": model, "work": work, "pending": bool(work.unfinished)}
    context["withheld"] = model.runs.filter(students__lt=model.dataset.fewest_students).exists()
    if row := next((row for row in board.results if row["id"] == pk), None):
        group_size = sum(other["group"] == row["group"] and not other["mark"] for other in board.results)
        figures, search_id = figures_of(row), (model.search_record or {}).get("id") or 0
        # A rank can change for as long as any model is to come.
        context |= {
            "row": row,
            "figures": figures,
            "headline_rmse": figures["rmse_item" if row["nested"] else "rmse_student"],
            "search": model.dataset.can_view
            and analyses_of(model.dataset, SEARCH).filter(number=search_id).first(),
            "group_size": group_size,
            "pending": board.pending or any(each.is_pending for each in standings),
            **_side_by_side(standings, usual_models(row_columns(model.dataset))),
        }
    return render(request, "pages/kc_model_figures.html", context)


def _side_by_side(standings: list[Standing], usual: list[StudentModel]) -> dict[str, object]:
    columns = [COLUMNS[field] for field in _SIDE_BY_SIDE]
    return {
        "compared": columns,
        "lines": [
            (each, [column.show(each.figures[column.field]) for column in columns if each.figures])
            for each in standings
            if each.state
        ],
        "missing": any(each.is_missing and each.kind in usual for each in standings),
        "uses_outcomes": USES_OUTCOMES,
    }


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk)
    back_url = reverse("kc-model-detail", args=[pk])
    context = {"kc_model": model, "noun": "KC model"}
    return edit_page(request, model, KCModelForm, services.edit_kc_model, back_url, model.dataset, **context)


def delete(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk)
    return delete_page(
        request,
        "pages/kc_model_delete.html",
        partial(deletion.delete_kc_model, model),
        f"the KC model “{model.name}”",
        reverse("dataset-detail", args=[model.dataset_id]),
        dataset=model.dataset,
        kc_model=model,
        deletion=deletion.kc_model_deletion(model),
    )
