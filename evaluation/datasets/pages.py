from functools import partial
from typing import cast

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from evaluation.datasets import deletion, uploads
from evaluation.datasets.forms import DatasetForm, DatasetSearchForm, LogUploadForm
from evaluation.datasets.mapping_form import in_words
from evaluation.web.editing import delete_page, edit_page
from evaluation.web.forms import errors_on, form_for, go_to, show_form
from evaluation.web.public import open_if_published
from jobs.models import Job
from registry import rates, services
from registry.access import visible_dataset
from registry.models import Dataset, Role


@open_if_published
@require_safe
def dataset_list(request: HttpRequest) -> HttpResponse:
    form, visible = DatasetSearchForm(request.GET), Dataset.objects.visible_to(request.user, Role.PUBLIC)
    if not (request.user.is_authenticated or visible.exists()):
        raise Http404
    datasets = list(visible.matching(form.cleaned_data["search"]).for_listing()) if form.is_valid() else []
    pending = any(dataset.status == Dataset.Status.IMPORTING for dataset in datasets)
    context = {"datasets": datasets, "pending": pending, "form": form, "has_datasets": visible.exists()}
    return render(request, "pages/dataset_list.html", context, status=400 if form.errors else 200)


@require_safe
def imports(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    uploads = dataset.kc_model_uploads.select_related("job").prefetch_related("kc_models").reverse()
    jobs = [dataset.job, *(upload.job for upload in uploads if upload.job)]
    pending = any(job.state in Job.UNFINISHED for job in jobs)
    context = {
        "dataset": dataset,
        "choices": in_words(dataset.mapping),
        "earlier": Dataset.objects.visible_to(request.user)
        .filter(pk=dataset.earlier_reading_id or 0)
        .first(),
        "uploads": uploads,
        "pending": pending,
    }
    return render(request, "pages/imports.html", context)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    back_url = reverse("dataset-detail", args=[pk])
    return edit_page(
        request, dataset, DatasetForm, services.edit_dataset, back_url, dataset=dataset, noun="dataset"
    )


def delete(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk, Role.OWNER)
    return delete_page(
        request,
        "pages/dataset_delete.html",
        partial(deletion.delete_dataset, dataset),
        f"the dataset “{dataset.name}”",
        reverse("dataset-list"),
        dataset=dataset,
        deletion=deletion.dataset_deletion(dataset),
    )


def upload_log(request: HttpRequest) -> HttpResponse:
    form = form_for(request, LogUploadForm)
    if form.is_valid():
        with errors_on(form, "file"):
            rates.count_upload(request.user)
            dataset = uploads.create_dataset(cast(User, request.user), ask_columns=True, **form.cleaned_data)
            page = "dataset-mapping" if dataset.status == Dataset.Status.FAILED else "dataset-detail"
            return go_to(request, reverse(page, args=[dataset.pk]))
    return show_form(request, "pages/dataset_upload.html", form, back_url=reverse("dataset-list"))
