from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.datasets.deletion import delete_analysis
from evaluation.elo import service
from evaluation.models import EloStudy
from evaluation.web.api import SubjectView, validated
from evaluation.web.errors import ProblemSerializer
from evaluation.web.fields import texts
from registry import rates
from registry.models import Role
from studentmodels.elo import EloSettings
from studentmodels.elo.listing import DEFAULT_ELO_ORDERING, ELO_LISTING
from studentmodels.elo.settings import PROTOCOLS


def _grouping(help_text: str) -> serializers.CharField:
    return serializers.CharField(default=None, allow_null=True, help_text=help_text)


class EloOptionsSerializer(serializers.Serializer):
    groupings = texts(help_text="The KC models and hierarchy levels that settings may name.")
    has_times = serializers.BooleanField()
    has_skips = serializers.BooleanField()
    median_seconds = serializers.FloatField(allow_null=True)


class EloSettingsSerializer(serializers.Serializer):
    concepts = _grouping("A grouping's name. By default, the best KC model by AIC that no search found.")
    levels = texts(default=None, allow_null=True, help_text="Groupings' names, from the top.")
    afm_model = _grouping("The grouping that AFM uses. By default, the concepts.")
    fast_seconds = serializers.FloatField(default=None, allow_null=True, help_text="By default, the median.")
    protocol = serializers.ChoiceField(PROTOCOLS, default="split")
    tune = serializers.BooleanField(
        default=None,
        allow_null=True,
        help_text="Choose the rates that are not given on the training students. By default, `split` does.",
    )
    alpha = serializers.FloatField(default=None, allow_null=True, help_text="By default tuned, or else 1.")
    beta = serializers.FloatField(default=None, allow_null=True, help_text="By default tuned, or else 0.1.")
    seed = serializers.IntegerField(default=0)


class EloOrderingSerializer(serializers.Serializer):
    ordering = serializers.CharField(
        default=DEFAULT_ELO_ORDERING, help_text=f"One of {', '.join(ELO_LISTING)}, after `-` to descend."
    )


class EloStudySerializer(serializers.Serializer):
    id = serializers.IntegerField()
    dataset = serializers.IntegerField(source="dataset_id")
    created_at = serializers.DateTimeField()
    settings = EloSettingsSerializer(help_text="As requested.")
    job = serializers.IntegerField(source="job_id")
    status = serializers.CharField(source="job.state", help_text="`waiting`, `running`, `done` or `failed`.")
    progress = serializers.FloatField(source="job.progress", help_text="From 0 to 1.")
    error = serializers.CharField()
    version = serializers.CharField(help_text="Of the KCBoard that computed it.")


class EloResultsSerializer(EloStudySerializer):
    results = serializers.SerializerMethodField(help_text="A row for each variant. Empty until it is done.")
    summary = serializers.SerializerMethodField(help_text="The rest of the study. Null until it is done.")

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_results(self, study: EloStudy) -> list[dict[str, Any]]:
        ordering = self.context.get("ordering", DEFAULT_ELO_ORDERING)
        return service.summary(study, ordering)["rows"] if study.summary else []

    def get_summary(self, study: EloStudy) -> dict[str, Any] | None:
        return study.summary and {
            key: value for key, value in service.summary(study).items() if key != "rows"
        }


class EloScatterQuerySerializer(serializers.Serializer):
    x = serializers.CharField(default="", help_text="A variant, as in `basic/linear`. By default, the best.")
    y = serializers.CharField(default="", help_text="By default, the plainest of the others.")
    highlight = serializers.CharField(default="", allow_blank=True, help_text="Part of a name or a KC.")


class EloItemSerializer(serializers.Serializer):
    hierarchy = serializers.CharField()
    problem = serializers.CharField()
    step = serializers.CharField()
    kcs = texts(help_text="Its concepts and levels.")
    answers = serializers.IntegerField()
    x = serializers.FloatField()
    y = serializers.FloatField()
    highlighted = serializers.BooleanField()


class EloScatterSerializer(serializers.Serializer):
    x = serializers.CharField()
    y = serializers.CharField()
    spearman = serializers.FloatField(allow_null=True, help_text="Over all items.")
    count = serializers.IntegerField(help_text="All items.")
    highlighted = serializers.IntegerField(help_text="Of all items.")
    items = EloItemSerializer(many=True, help_text=f"At most {service.MOST_ITEMS}, the most answered.")


class _StudyView(SubjectView):
    role = Role.VIEWER

    def study(self, pk: int) -> EloStudy:
        return self.part(EloStudy.objects.select_related("job"), pk)


class Options(SubjectView):
    @extend_schema(responses={200: EloOptionsSerializer, 400: ProblemSerializer})
    def get(self, request: Request, pk: int) -> Response:
        """List what an Elo study of this dataset can use."""
        return Response(service.options(self.dataset(pk)))


class Studies(SubjectView):
    role = Role.VIEWER

    @extend_schema(responses=EloStudySerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """List a dataset's Elo studies, the newest first."""
        return Response(
            EloStudySerializer(service.studies_of(self.dataset(pk)).defer("summary"), many=True).data
        )

    @extend_schema(
        request=EloSettingsSerializer, responses={202: EloResultsSerializer, 400: ProblemSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Start an Elo study. Every setting has a default."""
        dataset = self.dataset(pk)
        rates.count_search(request.user)
        study = service.start_study(dataset, EloSettings(**validated(EloSettingsSerializer, request.data)))
        return Response(EloResultsSerializer(study).data, status.HTTP_202_ACCEPTED)


class Study(_StudyView):
    @extend_schema(
        parameters=[EloOrderingSerializer], responses={200: EloResultsSerializer, 400: ProblemSerializer}
    )
    def get(self, request: Request, pk: int) -> Response:
        """Give an Elo study's progress and, once it is done, its results."""
        study, query = self.study(pk), validated(EloOrderingSerializer, request.query_params)
        return Response(EloResultsSerializer(study, context=query).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete an Elo study, stopping it if it is running."""
        delete_analysis(self.study(pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Items(_StudyView):
    @extend_schema(
        parameters=[EloScatterQuerySerializer], responses={200: EloScatterSerializer, 400: ProblemSerializer}
    )
    def get(self, request: Request, pk: int) -> Response:
        """List items with their difficulties under two variants."""
        return Response(
            service.scatter(self.study(pk), **validated(EloScatterQuerySerializer, request.query_params))
        )


class Download(_StudyView):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR, 400: ProblemSerializer})
    def get(self, request: Request, pk: int, kind: str) -> StreamingHttpResponse:
        """Download an Elo study's table of variants, its item difficulties or its student skills."""
        return service.download(self.study(pk), kind)


urlpatterns = [
    path("datasets/<int:pk>/elo-options/", Options.as_view()),
    path("datasets/<int:pk>/elo-studies/", Studies.as_view()),
    path("elo-studies/<int:pk>/", Study.as_view()),
    path("elo-studies/<int:pk>/items/", Items.as_view()),
    *(
        path(f"elo-studies/<int:pk>/{kind}.csv", Download.as_view(role=role), {"kind": kind})
        for kind, role in service.DOWNLOADS.items()
    ),
]
