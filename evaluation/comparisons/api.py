from dataclasses import asdict
from typing import Any

from django.urls import path
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.comparisons import service
from evaluation.comparisons.service import Pair
from evaluation.runs.serializers import ChosenModelSerializer
from evaluation.texts.service import with_step_texts
from evaluation.web.api import SubjectView, responds_with, validated
from evaluation.web.fields import step_text_field, texts
from evaluation.web.pagination import PageSerializer, limit_field, offset_field, paged
from registry.models import KCModel, Role
from studentmodels.comparison.kcs import RELATIONS
from studentmodels.comparison.pair import MIN_STUDENTS, Comparison


def _counts(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), help_text=help_text)


class PairSerializer(ChosenModelSerializer):
    a = serializers.IntegerField(required=False, help_text="A KC model's id. By default, the best.")
    b = serializers.IntegerField(required=False, help_text="Another's. By default, the best of the rest.")


class MatchQuerySerializer(PairSerializer):
    search = serializers.CharField(default="", allow_blank=True, help_text="Part of a KC's name.")
    relation = serializers.ChoiceField(RELATIONS, required=False)
    offset = offset_field()
    limit = limit_field(1000)


class DifferingStepQuerySerializer(PairSerializer):
    limit = serializers.IntegerField(default=20, min_value=1, max_value=100_000)
    min_students = serializers.IntegerField(default=MIN_STUDENTS, min_value=1, max_value=10**9)


class ComparedCurveQuerySerializer(PairSerializer):
    kc = serializers.CharField(default="", allow_blank=True, trim_whitespace=False, help_text="None for all.")
    side = serializers.CharField(default="a", help_text="`a` or `b`: the model that has this KC.")


class ComparedModelSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    found_by_search = serializers.BooleanField()
    observations = serializers.IntegerField(help_text="Before any refit.")


class RefitSerializer(serializers.Serializer):
    job = serializers.IntegerField()
    progress = serializers.FloatField(help_text="From 0 to 1.")
    error = serializers.CharField()


class VerdictSerializer(serializers.Serializer):
    winner = serializers.CharField(allow_null=True, help_text="`a` or `b`, by the student RMSE's interval.")
    headline = serializers.CharField()
    details = texts()


class FigureDifferenceSerializer(serializers.Serializer):
    a = serializers.FloatField(allow_null=True)
    b = serializers.FloatField(allow_null=True)
    difference = serializers.FloatField(allow_null=True, help_text="A minus B.")
    low = serializers.FloatField(allow_null=True, help_text="Of an RMSE's unadjusted 95% interval.")
    high = serializers.FloatField(allow_null=True)
    p_value = serializers.FloatField(allow_null=True)
    favours = serializers.CharField(allow_null=True, help_text="`a` or `b`, if the difference is clear.")
    note = serializers.CharField()
    comparable = serializers.BooleanField(help_text="False where a figure is optimistic.")


class ComparisonSerializer(serializers.Serializer):
    status = serializers.CharField(help_text=f"One of: {', '.join(Pair.STATUSES)}.")
    a = ComparedModelSerializer()
    b = ComparedModelSerializer()
    shared_observations = serializers.IntegerField()
    refit = RefitSerializer(allow_null=True)
    verdict = VerdictSerializer(allow_null=True, help_text="Null until it is ready.")
    differences = serializers.DictField(child=FigureDifferenceSerializer(), allow_null=True)


class KCMatchSerializer(serializers.Serializer):
    relation = serializers.ChoiceField(RELATIONS)
    a = _counts("Observations by KC.")
    b = _counts("Observations by KC.")


class KCMappingSerializer(PageSerializer):
    counts = _counts("All matches, by relation.")
    matches = KCMatchSerializer(many=True)


class DifferingStepSerializer(serializers.Serializer):
    hierarchy = serializers.CharField()
    problem = serializers.CharField()
    step = serializers.CharField()
    text = step_text_field()
    observations = serializers.IntegerField()
    students = serializers.IntegerField()
    observed = serializers.FloatField(help_text="The error rate.")
    predicted_a = serializers.FloatField()
    predicted_b = serializers.FloatField()
    difference = serializers.FloatField()
    kcs_a = texts()
    kcs_b = texts()


class ComparedCurveSerializer(serializers.Serializer):
    kc = serializers.CharField(allow_null=True, help_text="Null for the overall curve.")
    stride = serializers.IntegerField(help_text="As in a KC model's curves.")
    points = serializers.ListField(child=serializers.DictField())


class ComparedCurvesSerializer(serializers.Serializer):
    a = ComparedCurveSerializer(many=True)
    b = ComparedCurveSerializer(many=True)
    counterparts = _counts("All of the KC's counterparts, with the observations that each shares with it.")


def _compared(model: KCModel, observations: int) -> dict[str, Any]:
    marked = {"id": model.pk, "name": model.name, "found_by_search": model.found_by_search}
    return marked | {"observations": observations}


def _summary(pair: Pair) -> dict[str, Any]:
    comparison = service.comparison_of(pair) if pair.status == "ready" else None
    refit = pair.refit
    return {
        "status": pair.status,
        "a": _compared(pair.a, pair.coverage.a),
        "b": _compared(pair.b, pair.coverage.b),
        "shared_observations": pair.coverage.shared,
        "refit": refit and {"job": refit.job_id, "progress": refit.job.progress, "error": refit.error},
        "verdict": comparison and asdict(comparison.verdict),
        "differences": comparison
        and {field: FigureDifferenceSerializer(each).data for field, each in comparison.differences.items()},
    }


class _PartView(SubjectView):
    role = Role.VIEWER

    def asked(self, pk: int, query: type[PairSerializer]) -> tuple[Comparison, dict[str, Any]]:
        """The comparison, and the rest of the query."""
        dataset, options = self.dataset(pk), validated(query, self.request.query_params)
        pair = service.find_pair(
            dataset, options.pop("a", None), options.pop("b", None), options.pop("statistical_model")
        )
        return service.comparison_of(pair), options


class Compare(SubjectView):
    role = Role.VIEWER

    @responds_with(ComparisonSerializer, parameters=[PairSerializer])
    def get(self, request: Request, pk: int) -> Response:
        """Compare two KC models: a verdict, and the differences with their intervals."""
        pair = service.find_pair(self.dataset(pk), **validated(PairSerializer, request.query_params))
        return Response(_summary(pair))


class Refit(SubjectView):
    @responds_with(ComparisonSerializer, code=202, request=PairSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Refit two KC models on the rows that they share, or retry a refit that failed."""
        dataset = self.dataset(pk)
        pair = service.find_pair(dataset, **validated(PairSerializer, request.data))
        service.start_refit(pair)
        started = service.find_pair(dataset, pair.a.pk, pair.b.pk, pair.statistical_model)
        return Response(_summary(started), status.HTTP_202_ACCEPTED)


class Matches(_PartView):
    @responds_with(KCMappingSerializer, parameters=[MatchQuerySerializer])
    def get(self, request: Request, pk: int) -> Response:
        """List how the KCs of A map onto those of B, the changed ones first."""
        comparison, options = self.asked(pk, MatchQuerySerializer)
        found = comparison.mapping.find(options["search"], options.get("relation", ""))
        page = paged(request, options, found, "matches")
        return Response(KCMappingSerializer(page | {"counts": comparison.mapping.counts}).data)


class Steps(_PartView):
    @responds_with(DifferingStepSerializer(many=True), parameters=[DifferingStepQuerySerializer])
    def get(self, request: Request, pk: int) -> Response:
        """List the steps where the two models' predicted error rates differ most."""
        comparison, options = self.asked(pk, DifferingStepQuerySerializer)
        return Response(with_step_texts(self.dataset(pk), comparison.steps(**options).to_dict("records")))


class Curves(_PartView):
    @responds_with(ComparedCurvesSerializer, parameters=[ComparedCurveQuerySerializer])
    def get(self, request: Request, pk: int) -> Response:
        """Give both models' overall learning curves, or those of one KC and its chief counterparts."""
        comparison, options = self.asked(pk, ComparedCurveQuerySerializer)
        return Response(comparison.curves(**options).as_dict())


urlpatterns = [
    path("datasets/<int:pk>/compare/", Compare.as_view()),
    path("datasets/<int:pk>/compare/refit/", Refit.as_view()),
    path("datasets/<int:pk>/compare/kcs/", Matches.as_view()),
    path("datasets/<int:pk>/compare/steps/", Steps.as_view()),
    path("datasets/<int:pk>/compare/curves/", Curves.as_view()),
]
