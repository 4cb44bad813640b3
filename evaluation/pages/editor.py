from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from evaluation.pages.lookups import visible_kc_model


@require_safe
def editor(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk)
    return render(request, "pages/kc_model_editor.html", {"dataset": model.dataset, "kc_model": model})


urlpatterns = [path("kc-models/<int:pk>/editor/", editor, name="kc-model-editor")]
