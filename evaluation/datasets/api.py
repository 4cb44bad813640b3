from typing import Any, cast

from django.contrib.auth.models import User
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, Serializer

from evaluation.datasets import deletion, remapping, uploads
from evaluation.datasets.serializers import (
    ChosenMappingSerializer,
    DatasetSerializer,
    NewDatasetSerializer,
    PreviewOptionsSerializer,
    PreviewSerializer,
)
from evaluation.web.api import UploadViewSet, responds_with, validated
from evaluation.web.fields import DeletionSerializer
from registry import rates
from registry.models import LONGEST_NAME, Dataset, Role
from registry.services import edit_dataset


class DatasetSearchSerializer(Serializer):
    search = CharField(
        required=False,
        allow_blank=True,
        max_length=LONGEST_NAME,
        help_text="Words of the name, description or citation.",
    )
    published = BooleanField(default=False, help_text="Only the published ones, which takes no token.")


@extend_schema_view(
    list=extend_schema(
        description="List the datasets that you can see, newest first.", parameters=[DatasetSearchSerializer]
    ),
    retrieve=extend_schema(description="Get a dataset's status, counts and import report."),
    partial_update=responds_with(
        DatasetSerializer, description="Change a dataset's name, description or citation."
    ),
    destroy=extend_schema(description="Delete a dataset with its KC models, results and files."),
)
class DatasetViewSet(mixins.ListModelMixin, mixins.UpdateModelMixin, UploadViewSet):
    queryset = Dataset.objects.for_listing()
    serializer_class = DatasetSerializer
    roles = {
        **dict.fromkeys(["list", "retrieve"], Role.PUBLIC),
        **dict.fromkeys(["destroy", "deletion"], Role.OWNER),
    }

    def get_object(self) -> Dataset:
        return self.dataset(self.kwargs["pk"])

    @responds_with(DatasetSerializer, code=202, request={"multipart/form-data": NewDatasetSerializer})
    def create(self, request: Request) -> Response:
        """Upload a log. It is imported in the background, and each of its KC models is then evaluated."""
        rates.count_upload(request.user)
        fields = validated(NewDatasetSerializer, request.data)
        dataset = uploads.create_dataset(cast(User, request.user), **fields)
        return self._accepted(dataset)

    @responds_with(
        PreviewSerializer,
        parameters=[OpenApiParameter("mapping", str, description="As JSON. By default, the dataset's.")],
    )
    @action(detail=True)
    def preview(self, request: Request, pk: int) -> Response:
        """Get the first rows of the upload, a proposal of which column is which, and what it would become."""
        dataset = self.get_object()
        options = validated(PreviewOptionsSerializer, request.query_params)
        answer = vars(uploads.preview(dataset, **options))
        understood = {"understanding": uploads.understanding(dataset, **options)}
        return Response(PreviewSerializer(answer | understood).data)

    @responds_with(DatasetSerializer, code=202, request=ChosenMappingSerializer)
    @action(detail=True, methods=["post"], url_path="import")
    def import_again(self, request: Request, pk: int) -> Response:
        """Import a log again with another mapping, and no second upload."""
        dataset = self.get_object()
        remapping.import_again(dataset, **validated(ChosenMappingSerializer, request.data))
        return self._accepted(dataset)

    def filter_queryset(self, queryset: Any) -> Any:
        query = validated(DatasetSearchSerializer, self.request.query_params)
        if query["published"]:
            queryset = queryset.filter(published=True)
        elif not self.request.user.is_authenticated:  # A script that forgot its token must not get a part.
            raise NotAuthenticated
        return queryset.visible_to(self.request.user, Role.PUBLIC).matching(query.get("search", ""))

    def perform_update(self, serializer: Any) -> None:
        edit_dataset(serializer.instance, **serializer.validated_data)

    def perform_destroy(self, instance: Dataset) -> None:
        deletion.delete_dataset(instance)

    @extend_schema(responses=DeletionSerializer)
    @action(detail=True)
    def deletion(self, request: Request, pk: int) -> Response:
        """See what deleting the dataset would remove."""
        return Response(DeletionSerializer(deletion.dataset_deletion(self.get_object())).data)

    def _accepted(self, dataset: Dataset) -> Response:
        answer = self.get_serializer(self.dataset(dataset.pk))
        return Response(answer.data, status.HTTP_202_ACCEPTED)
