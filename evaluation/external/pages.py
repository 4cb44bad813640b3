from functools import partial
from typing import cast

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from evaluation.boards import service as boards
from evaluation.boards.table import figures_of
from evaluation.datasets import deletion
from evaluation.external import service
from evaluation.kc_models.forms import KCModelForm
from evaluation.models import Run
from evaluation.runs.results import require_students
from evaluation.web.downloads import csv_for_excel
from evaluation.web.editing import delete_page, edit_page
from evaluation.web.forms import errors_as_messages, errors_on, file_field, form_for, go_to, show_form
from evaluation.web.public import open_if_published
from registry import rates
from registry.access import visible_dataset, visible_part
from registry.models import Dataset, KCModel, Role
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.models import EVERY_MODEL


class RowsForm(forms.Form):
    kc_model = forms.ModelChoiceField(
        KCModel.objects.none(),
        label="Rows",
        required=False,
        empty_label="All graded rows",
        help_text="Choose a KC model to compare with it on the rows that it covers.",
    )

    def offer_models_of(self, dataset: Dataset) -> None:
        cast(forms.ModelChoiceField, self.fields["kc_model"]).queryset = dataset.kc_models.all()


class PredictionsForm(RowsForm, KCModelForm):
    file = file_field("Held-out predictions", "CSV, TSV, xlsx or Parquet")
    log_likelihood = forms.FloatField(
        label="Log-likelihood", required=False, max_value=0, help_text="Of a fit to all these rows."
    )
    parameters = forms.IntegerField(
        label="Number of parameters",
        required=False,
        min_value=0,
        help_text="With the log-likelihood, it gives AIC and BIC.",
    )
    field_order = ["name", "kc_model", "author", "description"]


def add(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    board_url = reverse("dataset-detail", args=[pk])
    if dataset.status != Dataset.Status.READY:
        return redirect(board_url)
    rows, form = RowsForm(auto_id="download_%s"), cast(PredictionsForm, form_for(request, PredictionsForm))
    rows.offer_models_of(dataset)
    form.offer_models_of(dataset)
    form.fields["kc_model"].help_text = "The same choice as for the download."
    if form.is_valid():
        with errors_on(form, "file"):
            rates.count_upload(request.user)
            analysis = service.add_analysis(dataset, **form.cleaned_data)
            return go_to(request, reverse("external-analysis-detail", args=[analysis.pk]))
    context = {"dataset": dataset, "rows": rows, "schemes": SCHEMES, "back_url": board_url}
    return show_form(request, "pages/external_upload.html", form, **context)


@require_safe
@csv_for_excel
def observations(request: HttpRequest, pk: int) -> HttpResponseBase:
    dataset, rows = visible_dataset(request, pk), RowsForm(request.GET)
    rows.offer_models_of(dataset)
    if not rows.is_valid():
        raise Http404
    with errors_as_messages(request):
        return service.download_observations(dataset, **rows.cleaned_data)
    return redirect("dataset-add-external-analysis", pk)


@open_if_published
@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    analysis = _visible(request, pk, Role.PUBLIC)
    require_students(analysis.dataset, analysis.students or 0, "This analysis covers")
    rows = boards.leaderboard(analysis.dataset, statistical_model=EVERY_MODEL).results
    if not (row := next((row for row in rows if row["external_id"] == pk), None)):
        raise Http404
    figures = [figure for field, figure in figures_of(row).items() if row[field] is not None]
    context = {
        "dataset": analysis.dataset,
        "analysis": analysis,
        "figures": figures,
        "row": row,
    }
    return render(request, "pages/external.html", context)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    analysis = _visible(request, pk)
    back_url = reverse("external-analysis-detail", args=[pk])
    return edit_page(
        request,
        analysis,
        KCModelForm,
        service.edit_analysis,
        back_url,
        analysis.dataset,
        noun="external analysis",
    )


def delete(request: HttpRequest, pk: int) -> HttpResponse:
    analysis = _visible(request, pk)
    return delete_page(
        request,
        "pages/external_delete.html",
        partial(deletion.delete_run, analysis),
        f"the external analysis “{analysis.name}”",
        reverse("dataset-detail", args=[analysis.dataset_id]),
        dataset=analysis.dataset,
        analysis=analysis,
    )


def _visible(request: HttpRequest, pk: int, least: Role = Role.EDITOR) -> Run:
    return visible_part(request, Run.objects.external(), pk, least)


urlpatterns = [
    path("datasets/<int:pk>/external-analyses/new/", add, name="dataset-add-external-analysis"),
    path("datasets/<int:pk>/observations.csv", observations, name="dataset-observations"),
    path("external-analyses/<int:pk>/", detail, name="external-analysis-detail"),
    path("external-analyses/<int:pk>/edit/", edit, name="external-analysis-edit"),
    path("external-analyses/<int:pk>/delete/", delete, name="external-analysis-delete"),
]
