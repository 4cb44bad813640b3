from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from evaluation.boards.service import leaderboard
from evaluation.boards.table import figures_of
from evaluation.runs import service
from evaluation.runs.provenance import provenance_of, provenance_of_run
from evaluation.web.downloads import csv_for_excel
from evaluation.web.forms import errors_as_messages
from evaluation.web.public import open_if_published
from jobs.models import Job
from registry.access import visible_kc_model
from registry.models import Role
from studentmodels.models import EVERY_MODEL


@open_if_published
@require_safe
def provenance(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk, Role.PUBLIC)
    context = {
        "dataset": model.dataset,
        "kc_model": model,
        "pending": model.runs.filter(job__state__in=Job.UNFINISHED).exists(),
        "results": provenance_of(model, request),
    }
    return render(request, "pages/kc_model_provenance.html", context)


@open_if_published
@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    run = service.visible_run(request, pk, Role.PUBLIC)
    rows = leaderboard(run.dataset, statistical_model=EVERY_MODEL).results
    if not (row := next((row for row in rows if row["run_id"] == pk), None)):
        raise Http404
    fitted = service.full_fit(run)
    figures, tables = figures_of(row), list(fitted.tables())
    context = {
        "dataset": run.dataset,
        "run": run,
        "row": row,
        "rivals": sum(other["group"] == row["group"] and other["rank"] is not None for other in rows),
        "figures": figures,
        "listed": [
            figure for field, figure in figures.items() if row[field] is not None and field != "delta_aic"
        ],
        "result": provenance_of_run(run, run.dataset, request.build_absolute_uri(run.get_absolute_url())),
        "calibration": [each | {"run": run.label} for each in service.calibration(run, run.dataset)],
        "exhibits": service.exhibits(run, fitted),
        "tables": tables,
        "files": [
            (
                reverse("run-model", args=[pk]),
                "Fitted model",
                "For your own tutor, with studentmodels.load_model. No student is in it.",
            ),
            (
                reverse("run-predictions", args=[pk]),
                "Predictions",
                "Every row, with its folds and held-out error rates.",
            ),
            *(
                (reverse("run-table", args=[pk, name]), f"Parameters: {name}", "Of the full fit, as CSV.")
                for name in tables
            ),
        ],
    }
    return render(request, "pages/run.html", context)


@require_safe
@csv_for_excel
def download(request: HttpRequest, pk: int, table: str = "") -> HttpResponseBase:
    run = service.visible_run(request, pk)
    with errors_as_messages(request):
        return service.download_table(run, table) if table else service.download_predictions(run)
    return redirect(run)


urlpatterns = [
    path("kc-models/<int:pk>/provenance/", provenance, name="kc-model-provenance"),
    path("runs/<int:pk>/", detail, name="run-detail"),
    path("runs/<int:pk>/predictions/", download, name="run-predictions"),
    path("runs/<int:pk>/tables/<slug:table>.csv", download, name="run-table"),
]
