from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from evaluation.boards import pages as leaderboards
from evaluation.exports import service
from evaluation.runs.choosing import statistical_model_in, switcher
from evaluation.web.forms import errors_as_messages
from registry.access import visible_dataset, visible_kc_model
from registry.models import Dataset, Role
from registry.services import download_original, upload_behind


@require_safe
def dataset_exports(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    files = (
        _links(dataset, "dataset", pk, service.DATASET_EXPORTS)
        if dataset.status == Dataset.Status.READY
        else []
    )
    if (upload := upload_behind(dataset)).file:
        files.append((reverse("dataset-original", args=[pk]), "Original upload", upload.file_name))
    files = [(url + dataset.at, *words) for url, *words in files]  # type: ignore[misc]
    context = {"dataset": dataset, "files": files, "pending": dataset.status == Dataset.Status.IMPORTING}
    return render(request, "pages/dataset_exports.html", context | _for_datashop(dataset))


@require_safe
def kc_model_exports(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk, Role.VIEWER)
    chosen = switcher(model.runs.all(), statistical_model_in(request.GET))
    kinds = dict(service.KC_MODEL_EXPORTS)
    if no_matrix := service.why_no_matrix(model):
        del kinds["q-matrix"]
    files = _links(model.dataset, "kc-model", pk, kinds)
    context = chosen | {
        "dataset": model.dataset,
        "kc_model": model,
        "files": [(url + chosen["and_kind"].replace("&", "?"), *words) for url, *words in files],
        "no_matrix": no_matrix,
        "rows_changed": service.rows_changed_by_export(model),
    }
    return render(request, "pages/kc_model_exports.html", context | _for_datashop(model.dataset))


@require_safe
def original(request: HttpRequest, pk: int) -> HttpResponseBase:
    return download_original(visible_dataset(request, pk))


@require_safe
def export(request: HttpRequest, pk: int, subject: str, kind: str) -> HttpResponseBase:
    with errors_as_messages(request):
        if subject == "dataset":
            return service.export_dataset(visible_dataset(request, pk), kind)
        return service.export_kc_model(
            visible_kc_model(request, pk, service.role_to_export(kind)),
            kind,
            statistical_model_in(request.GET),
        )
    return redirect(f"{subject}-exports", pk)


def _for_datashop(dataset: Dataset) -> dict[str, int]:
    can_export = dataset.can_change and dataset.status == Dataset.Status.READY
    return {"steps_without_id": service.steps_without_real_id(dataset)} if can_export else {}


def _links(
    dataset: Dataset, subject: str, pk: int, kinds: dict[str, tuple[str, str]]
) -> list[tuple[str, str, str]]:
    return [
        (reverse(f"{subject}-export-{kind}", args=[pk]), *words)
        for kind, words in kinds.items()
        if dataset.role >= service.role_to_export(kind)
    ]


urlpatterns = [
    path("datasets/<int:pk>/leaderboard.tex", leaderboards.download, {"extension": "tex"}, "dataset-latex"),
    path("datasets/<int:pk>/export/", dataset_exports, name="dataset-exports"),
    path("datasets/<int:pk>/export/original/", original, name="dataset-original"),
    path("kc-models/<int:pk>/export/", kc_model_exports, name="kc-model-exports"),
    *(
        path(
            f"{subject}s/<int:pk>/export/{kind}/",
            export,
            {"subject": subject, "kind": kind},
            f"{subject}-export-{kind}",
        )
        for subject, kinds in (("dataset", service.DATASET_EXPORTS), ("kc-model", service.KC_MODEL_EXPORTS))
        for kind in kinds
    ),
]
