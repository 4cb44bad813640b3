"""What the Search and Elo tabs share: a form that starts one, above a list of the earlier ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.decorators import method_decorator
from django.views.decorators.http import require_http_methods

from evaluation.models import Analysis
from evaluation.web.forms import errors_on
from jobs.models import Job
from registry import rates
from registry.access import visible_dataset
from registry.models import Dataset, Role

_LINES_A_PAGE = 20


@dataclass(frozen=True)
class AnalysisTab:
    template: str
    detail_view: str
    form_class: type[Any]
    options: Callable[[Dataset], dict[str, Any]]
    start: Callable[[Dataset, Any], Analysis]
    listed: Callable[[Dataset], QuerySet[Any]]

    @method_decorator(require_http_methods(["GET", "HEAD", "POST"]))
    def page(self, request: HttpRequest, pk: int) -> HttpResponse:
        dataset, posted = visible_dataset(request, pk, Role.VIEWER), request.method == "POST"
        context: dict[str, Any] = {"dataset": dataset}
        if dataset.can_edit and dataset.status == Dataset.Status.READY:
            options = self.options(dataset)
            form = self.form_class(request.POST if posted else None, options)
            context |= {"form": form, "options": options}
            if form.is_valid():
                with errors_on(form, "__all__"):
                    rates.count_search(request.user)
                    return redirect(self.detail_view, self.start(dataset, form.settings()).pk)
        analyses = self.listed(dataset)
        page = Paginator(analyses, _LINES_A_PAGE).get_page(request.GET.get("page"))
        context |= {
            "page": page,
            "latest": analyses.filter(job__state=Job.State.DONE).first(),
            "pending": any(each.job.state in Job.UNFINISHED for each in (dataset, *page)),
        }
        return render(request, self.template, context, status=400 if posted else 200)
