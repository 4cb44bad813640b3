from django.http import Http404, HttpResponseBase
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from evaluation.boards import downloads
from evaluation.boards.serializers import BoardOptionsSerializer
from evaluation.exports import service
from evaluation.runs.serializers import ChosenModelSerializer, chosen_model
from evaluation.web.api import ANY_FILE, SubjectView, validated
from registry.models import Role


def _kind_parameter(kinds: dict[str, tuple[str, str]]) -> OpenApiParameter:
    description = " ".join(f"`{kind}`: {sentence}" for kind, (_, sentence) in kinds.items())
    return OpenApiParameter("kind", str, OpenApiParameter.PATH, description=description, enum=list(kinds))


def _known(kind: str, kinds: dict[str, tuple[str, str]]) -> str:
    if kind not in kinds:
        raise Http404(f"There is no such export. Choose from: {', '.join(kinds)}.")
    return kind


class DatasetExport(SubjectView):
    @extend_schema(parameters=[_kind_parameter(service.DATASET_EXPORTS)], responses=ANY_FILE)
    def get(self, request: Request, pk: int, kind: str) -> HttpResponseBase:
        """Download a dataset's steps, KC models or rows."""
        return service.export_dataset(self.dataset(pk), _known(kind, service.DATASET_EXPORTS))


class KCModelExport(SubjectView):
    def least_role(self) -> Role:
        return service.role_to_export(self.kwargs["kind"])

    @extend_schema(
        parameters=[_kind_parameter(service.KC_MODEL_EXPORTS), ChosenModelSerializer], responses=ANY_FILE
    )
    def get(self, request: Request, pk: int, kind: str) -> HttpResponseBase:
        """Download a KC model or its predictions.

        Where KCs vary within a step, a KC model file or Q-matrix has each step's commonest set.
        The header `KCBoard-Rows-Changed` counts the rows that this changes.
        """
        return service.export_kc_model(
            self.kc_model(pk), _known(kind, service.KC_MODEL_EXPORTS), chosen_model(request)
        )


class LatexOptionsSerializer(BoardOptionsSerializer):
    intervals = serializers.BooleanField(
        default=False, help_text="Whether each RMSE has its gap to the best, with the 95% interval."
    )


class LeaderboardLatex(SubjectView):
    role = Role.PUBLIC

    @extend_schema(parameters=[LatexOptionsSerializer], responses=ANY_FILE)
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """Download the leaderboard as a LaTeX table."""
        return downloads.download(
            self.dataset(pk), "tex", **validated(LatexOptionsSerializer, request.query_params)
        )


urlpatterns = [
    path("datasets/<int:pk>/export/<slug:kind>/", DatasetExport.as_view()),
    path("datasets/<int:pk>/leaderboard/latex/", LeaderboardLatex.as_view()),
    path("kc-models/<int:pk>/export/<slug:kind>/", KCModelExport.as_view()),
]
