import hashlib

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from evaluation.editor import service
from registry.access import visible_kc_model
from registry.models import LONGEST_NAME, KCModel
from registry.services import kc_model_names
from studentmodels.reading import unique_name

_MOST_OPTIONS = 200  # A field with more values is reached through the search box.


@require_safe
def editor_page(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk)
    saved = request.GET.get("saved", "")
    if saved.isdecimal() and (child := model.children.filter(pk=saved[:18]).first()):
        messages.success(request, f"Saved “{child.name}”, edited from “{model.name}”.")
        return redirect(f"{reverse('dataset-detail', args=[model.dataset_id])}?added={child.pk}")
    context = {
        "dataset": model.dataset,
        "kc_model": model,
        "draft_key": _draft_key(model),
        "rows_changed": service.rows_changed_by_editing(model),
        "new_name": unique_name(f"{model.name[: LONGEST_NAME - 15]} edited", kc_model_names(model.dataset)),
        "filters": [
            (name, name.removeprefix("CF (").removesuffix(")"), field.values.to_pylist())
            for name, field in service.fields_of(model).items()
            if len(field.values) <= _MOST_OPTIONS
        ],
    }
    return render(request, "pages/kc_model_editor.html", context)


def _draft_key(model: KCModel) -> str:
    """Installations at one address share the browser's storage, and their ids are alike."""
    return hashlib.sha256(f"{model.pk} {model.created_at} {model.file.name}".encode()).hexdigest()[:32]


urlpatterns = [path("kc-models/<int:pk>/editor/", editor_page, name="kc-model-editor")]
