from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_safe

from evaluation.runs.service import visible_run
from evaluation.takeaway import service
from evaluation.web.forms import errors_as_messages


@require_safe
def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    run = visible_run(request, pk)
    with errors_as_messages(request):
        return service.download(run)
    return redirect(run)


urlpatterns = [path("runs/<int:pk>/model/", download, name="run-model")]
