from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from evaluation import boards, deletion
from evaluation.pages.board_table import figures_of
from evaluation.pages.editing import edit_page
from evaluation.pages.forms import KCModelForm
from evaluation.pages.lookups import visible_kc_model
from evaluation.pages.work_summary import WorkSummary
from registry import services


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk)
    board = boards.leaderboard(model.dataset)
    work = WorkSummary([job for job in board.jobs if job.kc_model_id == pk], finished=0)
    context = {"dataset": model.dataset, "kc_model": model, "work": work, "pending": bool(work.unfinished)}
    if row := next((row for row in board.results if row["id"] == pk), None):
        group_size = sum(other["group"] == row["group"] for other in board.results)
        # A rank can change for as long as any model is to come.
        context |= {
            "row": row,
            "figures": figures_of(row),
            "group_size": group_size,
            "pending": board.pending,
        }
    return render(request, "pages/kc_model_figures.html", context)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk)
    back_url = reverse("kc-model-detail", args=[pk])
    context = {"dataset": model.dataset, "kc_model": model, "noun": "KC model"}
    return edit_page(request, model, KCModelForm, services.edit_kc_model, back_url, **context)


def delete(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk)
    if request.method == "POST":
        deletion.delete_kc_model(model)
        messages.success(request, f"Deleted the KC model “{model.name}”.")
        return redirect("dataset-detail", model.dataset_id)
    context = {"dataset": model.dataset, "kc_model": model, "deletion": deletion.kc_model_deletion(model)}
    return render(request, "pages/kc_model_delete.html", context)
