"""The page that previews an upload, shows what it will become, and asks where that is in doubt."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evaluation.datasets import remapping, uploads
from evaluation.datasets.mapping_form import MappingForm, roles_by_heading, section_of
from registry.access import visible_dataset
from registry.models import Dataset
from studentmodels import InputError
from studentmodels.reading import ColumnMapping, Preview, Understanding
from studentmodels.reading.logs.mapping import OUTCOME_READINGS

_MOST_COLUMNS_SHOWN = 60
_OPENING_KEYS = ("sheet", "encoding", "headings")
"""They decide what the columns are."""


def choose_columns(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    if not dataset.file:
        raise Http404
    posted = request.method == "POST"
    problems = [] if posted or dataset.awaits_columns or not dataset.error else [dataset.error]
    context: dict[str, Any] = {"dataset": dataset, "problems": problems, "readings": OUTCOME_READINGS}
    imports = refused = posted and "refresh" not in request.POST
    try:
        form, mapping = _posted_form(request, dataset) if posted else _first_form(dataset)
        context |= {"form": form, **_table(form.preview, form.chosen() if form.is_bound else form.initial)}
        understood = Understanding() if form.errors else uploads.understanding(dataset, mapping)
        context |= _with_questions(form, understood)
        if imports and form.is_valid() and not (understood.problem or understood.questions):
            remapping.import_again(dataset, mapping)
            return redirect("dataset-detail", pk)
    except InputError as error:
        problems[:], refused = [str(error)], posted
    return render(
        request, "pages/mapping.html", context | {"refused": refused}, status=400 if refused else 200
    )


def _first_form(dataset: Dataset) -> tuple[MappingForm, ColumnMapping]:
    with suppress(InputError):  # The stored mapping may name a sheet that is not there.
        opening = {key: dataset.mapping[key] for key in _OPENING_KEYS if key in dataset.mapping}
        preview = uploads.preview(dataset, ColumnMapping.from_dict(opening))
        mapping = ColumnMapping.from_dict(dataset.mapping)
        return _unsent(dataset, preview, uploads.preview(dataset, mapping), mapping), mapping
    preview = uploads.preview(dataset, ColumnMapping())
    return _unsent(dataset, preview, preview, ColumnMapping()), ColumnMapping()


def _posted_form(request: HttpRequest, dataset: Dataset) -> tuple[MappingForm, ColumnMapping]:
    opening = ColumnMapping(
        sheet=request.POST.get("sheet") or None,
        encoding=request.POST.get("encoding", "").strip() or None,
        headings={"True": True, "False": False}.get(request.POST.get("headings", "")),
    )
    preview = uploads.preview(dataset, opening)
    # The other answers may be about the columns of another sheet, or under other headings.
    shown = request.POST.get("columns_shown")
    if shown not in (None, _columns_digest(preview)) or (opening.sheet or "") != request.POST.get(
        "sheet_shown", ""
    ):
        return _unsent(dataset, preview, preview, opening), opening
    form = MappingForm(request.POST, preview, preview.proposal.as_dict())
    return form, form.mapping() if form.is_valid() else opening


def _unsent(dataset: Dataset, preview: Preview, proposed: Preview, mapping: ColumnMapping) -> MappingForm:
    """A proposed matrix is not filled in, so that choosing an item or an outcome is enough to overrule it."""
    initial = proposed.proposal.as_dict() | {"matrix": mapping.matrix}
    # A doubt that arose beyond the previewed rows is in the error alone, and may be about any column.
    asked = initial.keys() | (
        {"time", "order", "ignore"} if dataset.error and not dataset.awaits_columns else set()
    )
    return MappingForm(None, preview, initial, asked)


def _with_questions(form: MappingForm, understood: Understanding) -> dict[str, Any]:
    """A guess at a column is filled in for the user to confirm. Any other question is theirs to answer."""
    guesses = {key: value for each in understood.questions for key, value in each.guess.items()}
    form.fill_in(guesses)
    return {
        "understood": understood,
        "questions": {
            section: [each for each in understood.questions if section_of(each.key) == section]
            for section in form.sections()
        },
        "outcome_rows": form.outcome_rows(understood),
        "columns_shown": _columns_digest(form.preview),
    }


def _columns_digest(preview: Preview) -> str:
    return hashlib.sha256(json.dumps(preview.headings).encode()).hexdigest()[:16]


def _table(preview: Preview, mapping: Mapping[str, Any]) -> dict[str, Any]:
    roles, headings = roles_by_heading(mapping), preview.headings
    shown = [at for at, heading in enumerate(headings) if at < _MOST_COLUMNS_SHOWN or heading in roles]
    return {
        "preview": preview,
        "columns": [(headings[at], roles.get(headings[at], [])) for at in shown],
        "rows": [[row[at] for at in shown] for row in preview.rows],
    }
