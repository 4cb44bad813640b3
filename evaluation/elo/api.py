from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.analyses.serializers import ResultsSerializer
from evaluation.analyses.service import visible_analysis
from evaluation.elo import downloads, results
from evaluation.models import Analysis
from evaluation.web.api import SubjectView, responds_with, responds_with_csv, validated
from evaluation.web.fields import texts
from registry.models import Role
from studentmodels.elo.listing import DEFAULT_ELO_ORDERING, ELO_LISTING, order_rows


class EloOptionsSerializer(serializers.Serializer):
    groupings = texts(help_text="The KC models and hierarchy levels that settings may name.")
    has_times = serializers.BooleanField()
    has_skips = serializers.BooleanField()
    median_seconds = serializers.FloatField(allow_null=True)


class EloOrderingSerializer(serializers.Serializer):
    ordering = serializers.CharField(
        default=DEFAULT_ELO_ORDERING, help_text=f"One of {', '.join(ELO_LISTING)}, after `-` to descend."
    )


class EloResultsSerializer(ResultsSerializer):
    results = serializers.SerializerMethodField(help_text="A row for each variant. Empty until it is done.")

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_results(self, study: Analysis) -> list[dict[str, Any]]:
        summary = self.context["summary"]
        return (
            order_rows(summary["rows"], self.context.get("ordering", DEFAULT_ELO_ORDERING)) if summary else []
        )

    @extend_schema_field(serializers.DictField(allow_null=True))
    def get_summary(self, study: Analysis) -> Any:
        summary = self.context["summary"]
        return summary and {key: value for key, value in summary.items() if key != "rows"}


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
    items = EloItemSerializer(many=True, help_text=f"At most {results.MOST_ITEMS}, the most answered.")


class Items(SubjectView):
    role = Role.VIEWER

    @responds_with(EloScatterSerializer, parameters=[EloScatterQuerySerializer])
    def get(self, request: Request, pk: int) -> Response:
        """List items with their difficulties under two variants."""
        study = visible_analysis(request, results.KIND, pk, self.role)
        return Response(results.scatter(study, **validated(EloScatterQuerySerializer, request.query_params)))


class Download(SubjectView):
    @responds_with_csv()
    def get(self, request: Request, pk: int, kind: str) -> StreamingHttpResponse:
        """Download an Elo study's table of variants, its item difficulties or its student skills."""
        study = visible_analysis(request, results.KIND, pk, self.role)
        return downloads.download(study, kind)


urlpatterns = [
    path("elo-studies/<int:pk>/items/", Items.as_view()),
    *(
        path(f"elo-studies/<int:pk>/{kind}.csv", Download.as_view(role=role), {"kind": kind})
        for kind, role in downloads.DOWNLOADS.items()
    ),
]
