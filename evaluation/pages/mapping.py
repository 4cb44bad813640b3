"""The page that previews an upload, and asks which column is which."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evaluation import uploads
from evaluation.pages.mapping_form import MappingForm, roles_by_heading
from registry.access import visible_dataset
from registry.models import Dataset
from studentmodels import InputError
from studentmodels.reading import ColumnMapping, Preview

_MOST_COLUMNS_SHOWN = 60


def choose_columns(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    if not dataset.file:
        raise Http404
    posted = request.method == "POST"
    problems = [] if posted or dataset.awaits_columns or not dataset.error else [dataset.error]
    context: dict[str, Any] = {"dataset": dataset, "problems": problems}
    try:
        form = _posted_form(request, dataset) if posted else _first_form(dataset)
        valid = form.is_valid()
        context |= {"form": form, **_table(form.preview, form.chosen() if form.is_bound else form.initial)}
        if valid and "refresh" not in request.POST:
            uploads.import_again(dataset, form.mapping())
            return redirect("dataset-detail", pk)
        refused = bool(form.errors)
    except InputError as error:
        problems[:], refused = [str(error)], posted
    return render(request, "pages/mapping.html", context, status=400 if refused else 200)


def _first_form(dataset: Dataset) -> MappingForm:
    with suppress(InputError):  # The stored mapping may name a sheet that is not there.
        preview = uploads.preview(dataset, ColumnMapping(sheet=dataset.mapping.get("sheet")))
        return MappingForm(None, preview, uploads.preview(dataset).proposal.as_dict())
    return _proposing(uploads.preview(dataset, ColumnMapping()))


def _posted_form(request: HttpRequest, dataset: Dataset) -> MappingForm:
    sheet = request.POST.get("sheet", "")
    preview = uploads.preview(dataset, ColumnMapping(sheet=sheet or None))
    if sheet != request.POST.get("sheet_shown", ""):  # The other answers are about another sheet's columns.
        return _proposing(preview)
    return MappingForm(request.POST, preview, preview.proposal.as_dict())


def _proposing(preview: Preview) -> MappingForm:
    return MappingForm(None, preview, preview.proposal.as_dict())


def _table(preview: Preview, mapping: Mapping[str, Any]) -> dict[str, Any]:
    roles, headings = roles_by_heading(mapping), preview.headings
    shown = [at for at, heading in enumerate(headings) if at < _MOST_COLUMNS_SHOWN or heading in roles]
    return {
        "preview": preview,
        "columns": [(headings[at], roles.get(headings[at], [])) for at in shown],
        "rows": [[row[at] for at in shown] for row in preview.rows],
    }
