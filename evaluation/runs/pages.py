from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from evaluation.runs.provenance import provenance_of
from evaluation.web.public import open_if_published
from jobs.models import Job
from registry.access import visible_kc_model
from registry.models import Role


@open_if_published
@require_safe
def provenance(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk, Role.PUBLIC)
    context = {
        "dataset": model.dataset,
        "kc_model": model,
        "pending": model.fits.filter(job__state__in=Job.UNFINISHED).exists(),
        "results": provenance_of(model, request),
    }
    return render(request, "pages/kc_model_provenance.html", context)


urlpatterns = [path("kc-models/<int:pk>/provenance/", provenance, name="kc-model-provenance")]
