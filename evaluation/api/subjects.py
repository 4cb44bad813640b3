"""Views about one dataset or KC model. What a user may not see does not exist."""

from django.shortcuts import get_object_or_404
from rest_framework.views import APIView

from evaluation.api.base import VisibleViewSet
from registry.models import Dataset, KCModel


class SubjectView(APIView):
    content_negotiation_class = VisibleViewSet.content_negotiation_class

    def dataset(self, pk: int) -> Dataset:
        return get_object_or_404(Dataset.objects.visible_to(self.request.user).for_listing(), pk=pk)

    def kc_model(self, pk: int) -> KCModel:
        return get_object_or_404(
            KCModel.objects.visible_to(self.request.user).select_related("dataset"), pk=pk
        )
