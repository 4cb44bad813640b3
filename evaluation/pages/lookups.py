"""How every page finds its subject. What a user may not see is a 404, like what does not exist."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from registry.models import Dataset, KCModel, KCModelUpload


def visible_dataset(request: HttpRequest, pk: int) -> Dataset:
    return get_object_or_404(Dataset.objects.visible_to(request.user).for_listing(), pk=pk)


def visible_kc_model(request: HttpRequest, pk: int) -> KCModel:
    return get_object_or_404(KCModel.objects.visible_to(request.user).select_related("dataset"), pk=pk)


def visible_upload(request: HttpRequest, pk: int) -> KCModelUpload:
    return get_object_or_404(KCModelUpload.objects.visible_to(request.user), pk=pk)
