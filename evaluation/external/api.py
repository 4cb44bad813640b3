from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from evaluation.datasets import deletion
from evaluation.external import service
from evaluation.models import Run
from evaluation.runs.results import require_students
from evaluation.runs.serializers import FiguresSerializer
from evaluation.web.api import SubjectView, UploadViewSet, responds_with, responds_with_csv, validated
from evaluation.web.fields import upload_field
from registry import rates
from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME, Dataset, Role
from studentmodels import InputError


class ChosenRowsSerializer(serializers.Serializer):
    kc_model = serializers.IntegerField(
        required=False,
        allow_null=True,
        help_text="The id of the KC model whose rows are meant. By default, all graded rows.",
    )


class NewExternalAnalysisSerializer(ChosenRowsSerializer):
    file = upload_field("A table of `observation` and one or more of `held_out_<scheme>`.")
    name = serializers.CharField(max_length=LONGEST_NAME)
    description = serializers.CharField(max_length=LONGEST_DESCRIPTION, required=False, allow_blank=True)
    author = serializers.CharField(max_length=LONGEST_NAME, required=False, allow_blank=True)
    log_likelihood = serializers.FloatField(required=False, allow_null=True, help_text="Of the whole fit.")
    parameters = serializers.IntegerField(required=False, allow_null=True, help_text="How many it has.")


class ExternalTextsSerializer(serializers.ModelSerializer):
    class Meta:
        model = Run
        fields = ["name", "description", "author"]
        extra_kwargs = {"name": {"allow_blank": False}}


class ExternalAnalysisSerializer(FiguresSerializer):
    """Self-reported predictions, as scored here. Ranks and intervals are on the leaderboard."""

    id = serializers.IntegerField()
    name = serializers.CharField()
    description = serializers.CharField()
    author = serializers.CharField()
    dataset = serializers.IntegerField()
    kc_model = serializers.IntegerField(allow_null=True, help_text="Whose rows it covers.")
    file_name = serializers.CharField(allow_null=True, help_text="For editors.")
    created_at = serializers.DateTimeField()

    def to_representation(self, instance: Any) -> dict[str, Any]:
        run: Run = instance
        about = {
            "id": run.pk,
            "description": run.description,
            "author": run.author,
            "dataset": run.dataset_id,
            "kc_model": run.rows_of_id,
            "file_name": run.file_name if run.dataset.can_edit else None,
            "created_at": self.fields["created_at"].to_representation(run.finished_at),
        }
        return super().to_representation(run.shown_row(run.dataset) | about)


def _with_kc_model(dataset: Dataset, fields: dict[str, Any]) -> dict[str, Any]:
    if (pk := fields.get("kc_model")) is None:
        return fields
    if model := dataset.kc_models.filter(pk=pk).first():
        return fields | {"kc_model": model}
    raise InputError(f"This dataset has no KC model with the id {pk}.")


class Observations(SubjectView):
    @responds_with_csv(parameters=[ChosenRowsSerializer])
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """Download the observations with their folds, to run a model elsewhere."""
        dataset = self.dataset(pk)
        chosen = _with_kc_model(dataset, validated(ChosenRowsSerializer, request.query_params))
        return service.download_observations(dataset, **chosen)


class ExternalAnalyses(SubjectView):
    role = Role.PUBLIC

    @extend_schema(responses=ExternalAnalysisSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """List the dataset's external analyses."""
        dataset = self.dataset(pk)
        shown = dataset.runs.external().filter(students__gte=dataset.fewest_students)
        return Response(ExternalAnalysisSerializer(shown, many=True).data)

    @responds_with(
        ExternalAnalysisSerializer, code=201, request={"multipart/form-data": NewExternalAnalysisSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Upload held-out predictions. They are scored at once, and join the leaderboards."""
        dataset = self.dataset(pk)
        rates.count_upload(request.user)
        fields = _with_kc_model(dataset, validated(NewExternalAnalysisSerializer, request.data))
        analysis = service.add_analysis(dataset, **fields)
        return Response(ExternalAnalysisSerializer(analysis).data, status.HTTP_201_CREATED)


@extend_schema_view(
    retrieve=extend_schema(description="Get an external analysis with its figures."),
    destroy=extend_schema(description="Delete an external analysis with its file."),
)
class ExternalAnalysisViewSet(UploadViewSet):
    queryset = Run.objects.external()
    serializer_class = ExternalAnalysisSerializer
    roles = {"retrieve": Role.PUBLIC}

    def get_object(self) -> Run:
        analysis = super().get_object()
        require_students(analysis.dataset, analysis.students or 0, "This analysis covers")
        return analysis

    @responds_with(ExternalAnalysisSerializer, request=ExternalTextsSerializer)
    def partial_update(self, request: Request, pk: int) -> Response:
        """Change an external analysis's name, description or author."""
        analysis = self.get_object()
        service.edit_analysis(analysis, **validated(ExternalTextsSerializer, request.data))
        return Response(ExternalAnalysisSerializer(analysis).data)

    def perform_destroy(self, instance: Run) -> None:
        deletion.delete_run(instance)


_router = SimpleRouter(use_regex_path=False)
_router.register("external-analyses", ExternalAnalysisViewSet, "api-external-analysis")

urlpatterns = [
    path("datasets/<int:pk>/observations/", Observations.as_view()),
    path("datasets/<int:pk>/external-analyses/", ExternalAnalyses.as_view()),
    *_router.urls,
]
