"""The pages that add KC models to a dataset, from a file or from another dataset."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from evaluation.datasets import deletion, uploads
from evaluation.kc_models.forms import CopyForm, KCModelUploadForm
from evaluation.web.forms import errors_as_messages, errors_on, form_for, go_to, show_form
from registry import rates
from registry.access import visible_dataset, visible_part
from registry.models import Dataset, KCModelUpload, Role
from registry.services import kc_model_names


def upload_kc_models(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    board_url = reverse("dataset-detail", args=[pk])
    form = form_for(request, KCModelUploadForm)
    if form.is_valid():
        with errors_on(form, "file"):
            rates.count_upload(request.user)
            upload = uploads.add_kc_models(dataset, **form.cleaned_data)
            return go_to(request, f"{board_url}?upload={upload.pk}")
    return show_form(request, "pages/kc_model_upload.html", form, dataset=dataset, back_url=board_url)


def copy_kc_models(request: HttpRequest, pk: int) -> HttpResponse:
    """Asks for the other dataset, then for its models."""
    dataset = visible_dataset(request, pk)
    others = Dataset.objects.visible_to(request.user, Role.VIEWER).for_listing().exclude(pk=pk)
    sources = [other for other in others if other.version]
    source = next((each for each in sources if str(each.pk) == request.GET.get("source")), None)
    context = {"dataset": dataset, "sources": sources, "source": source}
    if source is None:
        return render(request, "pages/kc_model_copy.html", context)
    lacking = source.kc_models.exclude(name__in=kc_model_names(dataset))
    form = CopyForm(request.POST if request.method == "POST" else None, source, lacking)
    if form.is_valid():
        with errors_on(form, "kc_models"):
            rates.count_upload(request.user)
            upload = uploads.copy_kc_models(dataset, list(form.cleaned_data["kc_models"]))
            return redirect(f"{reverse('dataset-detail', args=[pk])}?upload={upload.pk}")
    return render(
        request, "pages/kc_model_copy.html", context | {"form": form}, status=400 if form.errors else 200
    )


@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    upload = visible_part(request, KCModelUpload.objects.all(), pk)
    with errors_as_messages(request):
        deletion.delete_kc_model_upload(upload)
    return redirect("dataset-detail", upload.dataset_id)
