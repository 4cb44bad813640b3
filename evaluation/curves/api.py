from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.curves.service import CurvesQuery, PointQuery, curves_of, steps_of
from evaluation.texts.service import with_step_texts
from evaluation.web.api import SubjectView, responds_with, validated
from evaluation.web.fields import step_text_field
from evaluation.web.pagination import PageSerializer, paged
from registry.models import Role
from registry.rates import count_curves
from studentmodels import InputError
from studentmodels.curves import CATEGORIES
from studentmodels.curves.points import EARLY
from studentmodels.runs.learning import VERDICTS


class CurvePointSerializer(serializers.Serializer):
    opportunity = serializers.IntegerField()
    observations = serializers.IntegerField()
    students = serializers.IntegerField()
    error_rate = serializers.FloatField()
    predicted = serializers.FloatField(help_text="The student model's error rate.")
    measured = serializers.IntegerField(help_text="The observations that have a value of the measure.")
    mean = serializers.FloatField(allow_null=True, help_text="Of the measure.")
    low = serializers.FloatField(allow_null=True, help_text="The start of the mean's 95% interval.")
    high = serializers.FloatField(allow_null=True)


class CurveGroupSerializer(serializers.Serializer):
    name = serializers.CharField()
    points = CurvePointSerializer(many=True)


class LearningCurveSerializer(serializers.Serializer):
    kc = serializers.CharField(allow_null=True)
    learning = serializers.CharField(allow_null=True, help_text=f"One of: {', '.join(VERDICTS)}, withheld.")
    learning_slope = serializers.FloatField(
        allow_null=True, help_text="In `afm_steps`, which the verdict rests on."
    )
    learning_slope_se = serializers.FloatField(allow_null=True)
    category = serializers.ChoiceField(CATEGORIES, allow_null=True, help_text="DataShop's.")
    slope = serializers.FloatField(allow_null=True, help_text="AFM's, which the category rests on.")
    slope_status = serializers.CharField(allow_null=True, help_text="As in the model's values.")
    misfit = serializers.FloatField(
        allow_null=True, help_text="Near 0 if the curve follows the predicted one."
    )
    measure = serializers.CharField()
    observations = serializers.IntegerField()
    stride = serializers.IntegerField(
        help_text=f"After opportunity {EARLY}, only its multiples have points. Usually 1."
    )
    points = CurvePointSerializer(many=True)
    groups = CurveGroupSerializer(many=True)


class LearningCurvesSerializer(PageSerializer):
    found_by_search = serializers.BooleanField()
    fewest_students = serializers.IntegerField(help_text="What rests on fewer is withheld from you.")
    learning = serializers.DictField(child=serializers.IntegerField(), help_text="KCs with each verdict.")
    categories = serializers.DictField(child=serializers.IntegerField(), help_text="KCs in each category.")
    overall = LearningCurveSerializer(help_text="An observation counts once for each of its KCs.")
    results = LearningCurveSerializer(many=True)


class PointStepSerializer(serializers.Serializer):
    hierarchy = serializers.CharField()
    problem = serializers.CharField()
    step = serializers.CharField()
    text = step_text_field()
    observations = serializers.IntegerField()
    error_rate = serializers.FloatField()
    predicted = serializers.FloatField()
    residual = serializers.FloatField(help_text="The error rate less the predicted one.")
    mean = serializers.FloatField(allow_null=True, help_text="Of the measure.")


class PointStepsSerializer(PageSerializer):
    results = PointStepSerializer(many=True)


class Curves(SubjectView):
    role = Role.PUBLIC

    @responds_with(LearningCurvesSerializer, parameters=[CurvesQuery])
    def get(self, request: Request, pk: int) -> Response:
        """Give a model's learning curves: the overall one, and one for each KC."""
        model = self.kc_model(pk)
        count_curves(request)
        query = validated(CurvesQuery, request.query_params)
        unused = [
            name for name in ("search", "learning", "category", "ordering") if request.query_params.get(name)
        ]
        if query.get("kc") and unused:
            raise InputError(f"“kc” chooses the curves and their order, so it cannot go with “{unused[0]}”.")
        curves, found = curves_of(model, query)
        page = paged(request, query, found)
        stride = curves.stride_for(page["results"])
        return Response(
            page
            | {
                "found_by_search": model.found_by_search,
                "fewest_students": model.dataset.fewest_students,
                "learning": curves.verdict_counts(query["search"]),
                "categories": curves.category_counts(query["search"]),
                "overall": curves.overall(stride).as_dict(),
                "results": [curves.curve(kc, stride).as_dict() for kc in page["results"]],
            }
        )


class PointSteps(SubjectView):
    role = Role.PUBLIC

    @responds_with(PointStepsSerializer, parameters=[PointQuery])
    def get(self, request: Request, pk: int) -> Response:
        """List the steps behind one point of a curve, those that the model misses most first."""
        model = self.kc_model(pk)
        count_curves(request)
        query = validated(PointQuery, request.query_params)
        steps = steps_of(model, query)
        if ("split" in query) != ("group" in query):
            raise InputError("“split” and “group” choose one group's steps together. Give both or neither.")
        page = paged(request, query, steps)
        return Response(page | {"results": with_step_texts(model.dataset, page["results"])})


urlpatterns = [
    path("kc-models/<int:pk>/curves/", Curves.as_view()),
    path("kc-models/<int:pk>/curves/steps/", PointSteps.as_view()),
]
