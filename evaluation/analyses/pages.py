"""The pages that every kind of analysis has: its tab in a dataset, and a page for each analysis."""

from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_http_methods, require_POST

from evaluation.analyses import service
from evaluation.analyses.kinds import Kind, kinds_with_pages
from evaluation.datasets.deletion import delete_analysis
from evaluation.web.editing import delete_page
from evaluation.web.forms import errors_on, say_too_late_to_stop
from jobs.models import Job
from registry import rates
from registry.access import visible_dataset
from registry.models import Dataset, Role

_LINES_A_PAGE = 20


@require_http_methods(["GET", "HEAD", "POST"])
def tab(request: HttpRequest, pk: int, kind: Kind) -> HttpResponse:
    """A form that starts one, above a list of the earlier ones."""
    dataset, posted = visible_dataset(request, pk, Role.VIEWER), request.method == "POST"
    context: dict[str, Any] = {"dataset": dataset, "analysis_kind": kind}
    if dataset.can_change and dataset.status == Dataset.Status.READY:
        options = kind.options(dataset)
        form = kind.form(request.POST if posted else None, kind.fields, options, request.FILES or None)
        context |= {"form": form, "options": options}
        if form.is_valid():
            with errors_on(form, "__all__"):
                rates.count_search(request.user)
                form.prepare(dataset)
                return redirect(service.start(dataset, kind.settings(**form.chosen())))
    page = Paginator(service.analyses_of(dataset, kind.name), _LINES_A_PAGE).get_page(request.GET.get("page"))
    pending = any(job.state in Job.UNFINISHED for job in (dataset.job, *(each.job for each in page)))
    context |= {"page": page, "pending": pending, **kind.list_context(dataset)}
    return render(request, f"{kind.templates}/list.html", context, status=400 if posted else 200)


@require_http_methods(["GET", "HEAD", "POST"])
def detail(request: HttpRequest, pk: int, kind: Kind) -> HttpResponse:
    """Posting runs a failed or cancelled analysis again."""
    analysis = service.visible_analysis(request, kind.name, pk, Role.VIEWER)
    if request.method == "POST":
        service.retry(analysis)
        return redirect(analysis)
    context = {"dataset": analysis.dataset, "analysis": analysis, "analysis_kind": kind}
    context["pending"] = analysis.job.state in Job.UNFINISHED
    if analysis.summary is not None:
        summary = kind.summary(analysis)
        context |= {"summary": summary, **kind.detail_context(request, analysis, summary)}
    return render(request, f"{kind.templates}/detail.html", context)


@require_POST
def stop(request: HttpRequest, pk: int, kind: Kind) -> HttpResponse:
    analysis = service.visible_analysis(request, kind.name, pk)
    if not service.stop(analysis):
        say_too_late_to_stop(request)
    return redirect(analysis)


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: int, kind: Kind) -> HttpResponse:
    analysis = service.visible_analysis(request, kind.name, pk)
    return delete_page(
        request,
        f"{kind.templates}/delete.html",
        partial(delete_analysis, analysis),
        f"the {kind.noun}",
        reverse(f"{kind.name}-list", args=[analysis.dataset_id]),
        dataset=analysis.dataset,
        analysis=analysis,
        analysis_kind=kind,
    )


def routes(kind: Kind) -> list[URLPattern]:
    views: dict[str, Any] = {
        "list": (f"datasets/<int:pk>/{kind.tab_path or kind.path}/", tab),
        "detail": (f"{kind.path}/<int:pk>/", detail),
        "stop": (f"{kind.path}/<int:pk>/stop/", stop),
        "delete": (f"{kind.path}/<int:pk>/delete/", delete),
    }
    return [path(route, view, {"kind": kind}, f"{kind.name}-{name}") for name, (route, view) in views.items()]


urlpatterns = [route for kind in kinds_with_pages() for route in routes(kind)]
