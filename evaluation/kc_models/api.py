from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.boards.serializers import WantedFitsSerializer
from evaluation.datasets import deletion, uploads
from evaluation.kc_models.serializers import (
    CopySerializer,
    KCModelSerializer,
    KCModelUploadSerializer,
    NewKCModelsSerializer,
    SliceSerializer,
    StepsSerializer,
)
from evaluation.runs import asking, standings
from evaluation.runs.serializers import QueuedSerializer, SideBySideSerializer
from evaluation.web.api import DatasetActions, UploadViewSet, VisibleViewSet, responds_with, validated
from evaluation.web.fields import DeletionSerializer
from evaluation.web.pagination import paged
from registry import contents, rates
from registry.models import Dataset, KCModel, KCModelUpload, Role
from registry.services import edit_kc_model
from studentmodels import InputError
from studentmodels.fitting.schemes import USES_OUTCOMES


@extend_schema_view(
    retrieve=extend_schema(description="Get a KC model. Its figures are on its dataset's leaderboard."),
    partial_update=responds_with(
        KCModelSerializer, description="Change a KC model's name, description or author."
    ),
    destroy=extend_schema(description="Delete a KC model with its result."),
)
class KCModelViewSet(mixins.UpdateModelMixin, VisibleViewSet):
    queryset = KCModel.objects.all()
    serializer_class = KCModelSerializer
    roles = {"retrieve": Role.PUBLIC, "side_by_side": Role.PUBLIC, "steps_without_kc": Role.VIEWER}

    def perform_update(self, serializer: Any) -> None:
        edit_kc_model(serializer.instance, **serializer.validated_data)

    def perform_destroy(self, instance: KCModel) -> None:
        deletion.delete_kc_model(instance)

    @responds_with(StepsSerializer, parameters=[SliceSerializer])
    @action(detail=True, url_path="steps-without-kc")
    def steps_without_kc(self, request: Request, pk: int) -> Response:
        """List the steps to which the model gives no KC."""
        steps = contents.load_steps_without_kc(self.get_object())
        query = validated(SliceSerializer, request.query_params)
        return Response(StepsSerializer(paged(request, query, steps, "steps")).data)

    @extend_schema(responses=SideBySideSerializer)
    @action(detail=True, url_path="fits")
    def side_by_side(self, request: Request, pk: int) -> Response:
        """Get the KC model's figures under each student model."""
        model = self.get_object()
        answer = {
            "note": USES_OUTCOMES,
            "found_by_search": model.found_by_search,
            "fits": standings.side_by_side(model),
        }
        return Response(SideBySideSerializer(answer).data)

    @responds_with(QueuedSerializer, code=202, request=WantedFitsSerializer)
    @side_by_side.mapping.post
    def fit_missing(self, request: Request, pk: int) -> Response:
        """Fit this KC model with the student models that it lacks, or with one of them."""
        queued = asking.fit_kc_model(self.get_object(), **validated(WantedFitsSerializer, request.data))
        return Response({"queued": queued}, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=DeletionSerializer)
    @action(detail=True)
    def deletion(self, request: Request, pk: int) -> Response:
        """See what deleting the KC model would remove."""
        return Response(DeletionSerializer(deletion.kc_model_deletion(self.get_object())).data)


@extend_schema_view(
    retrieve=extend_schema(description="Get the import report of a file of KC models, or of a copy."),
    destroy=responds_with(None, code=204, description="Withdraw a file that has added no models."),
)
class KCModelUploadViewSet(UploadViewSet):
    queryset = KCModelUpload.objects.select_related("job")
    serializer_class = KCModelUploadSerializer

    def perform_destroy(self, instance: KCModelUpload) -> None:
        deletion.delete_kc_model_upload(instance)


class DatasetKCModelsViewSet(DatasetActions):
    roles = {"kc_models": Role.PUBLIC}

    @extend_schema(responses=KCModelSerializer(many=True))
    @action(detail=True, url_path="kc-models")
    def kc_models(self, request: Request, pk: int) -> Response:
        """List the dataset's KC models, evaluated or not."""
        return Response(KCModelSerializer(self.get_object().kc_models.all(), many=True).data)

    @responds_with(KCModelUploadSerializer, code=202, request={"multipart/form-data": NewKCModelsSerializer})
    @kc_models.mapping.post
    def add_kc_models(self, request: Request, pk: int) -> Response:
        """Upload a file of KC models. If the log is still importing, the file is read afterwards."""
        dataset = self.get_object()
        rates.count_upload(request.user)
        upload = uploads.add_kc_models(dataset, **validated(NewKCModelsSerializer, request.data))
        return Response(KCModelUploadSerializer(upload).data, status.HTTP_202_ACCEPTED)

    @responds_with(KCModelUploadSerializer, code=202, request=CopySerializer)
    @action(detail=True, methods=["post"], url_path="kc-models/copy")
    def copy_kc_models(self, request: Request, pk: int) -> Response:
        """Copy KC models from another dataset, matching its steps to this one's."""
        dataset = self.get_object()
        rates.count_upload(request.user)
        ids = validated(CopySerializer, request.data)["kc_models"]
        models = list(KCModel.objects.visible_to(request.user, Role.VIEWER).filter(pk__in=ids))
        if missing := set(ids) - {model.pk for model in models}:
            raise InputError(f"You have no KC model with the id {min(missing)}.")
        models[0].dataset = Dataset.objects.visible_to(request.user, Role.VIEWER).get(pk=models[0].dataset_id)
        upload = uploads.copy_kc_models(dataset, models)
        return Response(KCModelUploadSerializer(upload).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=KCModelUploadSerializer(many=True))
    @action(detail=True, url_path="kc-model-uploads")
    def kc_model_uploads(self, request: Request, pk: int) -> Response:
        """List the uploaded files of KC models, with their import reports."""
        files = self.get_object().kc_model_uploads.select_related("job").prefetch_related("kc_models")
        return Response(KCModelUploadSerializer(files, many=True).data)
