from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_safe

from evaluation.samples import service
from registry import rates
from registry.access import visible_dataset
from registry.models import Dataset
from studentmodels import InputError
from studentmodels.data.dates import DATE_ENDS

_MOST_CHECKBOXES = 300
_BLANK = "(blank)"


@dataclass(frozen=True)
class Filter:
    """One field's part of the form: boxes to tick or, for many values, lines to type."""

    field: str
    rows_by_value: dict[str, int]
    mode: str
    chosen: list[str]

    @classmethod
    def from_form(cls, field: str, rows_by_value: dict[str, int], data: QueryDict) -> "Filter":
        typed = [line.strip() for line in data.get(f"typed:{field}", "").splitlines() if line.strip()]
        chosen = data.getlist(f"ticked:{field}") + ["" if line == _BLANK else line for line in typed]
        usual_mode = "drop" if field == "student" else "keep"
        return cls(field, rows_by_value, data.get(f"mode:{field}", usual_mode), chosen)

    @property
    def label(self) -> str:
        return self.field.removeprefix("Level (").removesuffix(")")

    @property
    def boxes(self) -> list[tuple[str, str, int]]:
        listed = self.rows_by_value.items() if len(self.rows_by_value) <= _MOST_CHECKBOXES else ()
        return [(value, value or _BLANK, rows) for value, rows in listed]

    @property
    def example(self) -> str:
        return next(filter(None, self.rows_by_value))

    @property
    def typed(self) -> str:
        return "\n".join(value or _BLANK for value in self.chosen)


@require_safe
def sample_list(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    listed = service.samples_of(dataset, request.user)
    pending = any(each.status == Dataset.Status.IMPORTING for each in (dataset, *listed))
    return render(request, "pages/samples.html", {"dataset": dataset, "samples": listed, "pending": pending})


def new_sample(request: HttpRequest, pk: int) -> HttpResponse:
    """A preview is posted too, which keeps student ids out of addresses and logs."""
    dataset = visible_dataset(request, pk)
    if dataset.status != Dataset.Status.READY:
        return redirect("dataset-samples", pk)
    fields = service.fields_of(dataset).items()
    filters = [Filter.from_form(field, values, request.POST) for field, values in fields if len(values) > 1]
    keep, drop = (
        {each.field: each.chosen for each in filters if each.chosen and each.mode == mode}
        for mode in ("keep", "drop")
    )
    name = request.POST.get("name", "")
    context = {"dataset": dataset, "filters": filters, "name": name}
    dates = {end: request.POST.get(end, "") for end in DATE_ENDS}
    context |= {"dates": dates, "date_range": service.dates_of(dataset)}
    try:
        context["counts"] = service.preview(dataset, keep, drop, dates)
        if "create" in request.POST:
            rates.count_upload(request.user)
            sample = service.create_sample(dataset, keep=keep, drop=drop, dates=dates, name=name)
            return redirect("dataset-detail", sample.pk)
    except InputError as error:
        context["error"] = str(error)
    return render(request, "pages/sample_new.html", context, status=400 if "error" in context else 200)


urlpatterns = [
    path("datasets/<int:pk>/samples/", sample_list, name="dataset-samples"),
    path("datasets/<int:pk>/samples/new/", new_sample, name="dataset-add-sample"),
]
