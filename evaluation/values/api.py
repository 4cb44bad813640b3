from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.runs.results import shown_run
from evaluation.runs.serializers import ChosenModelSerializer, chosen_model
from evaluation.values.service import records, values_of
from evaluation.web.api import SubjectView, responds_with
from evaluation.web.fields import texts
from registry.models import Role
from studentmodels.runs.learning import VERDICTS
from studentmodels.runs.values import STATUSES

_OF_THE_FIT = ("log_likelihood", "plain_log_likelihood", "parameters", "converged")


def _number(help_text: str = "") -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text)


class KCValuesSerializer(serializers.Serializer):
    """These are AFM's. Another student model has its own parameters in place of the intercept and slope."""

    kc = serializers.CharField()
    steps = serializers.IntegerField()
    observations = serializers.IntegerField()
    learning = serializers.CharField(help_text=f"One of: {', '.join(VERDICTS)}, withheld.")
    learning_slope = _number("In `afm_steps`, which the verdict rests on.")
    learning_slope_se = _number()
    intercept = _number("In logits, at the first opportunity. Null if infinite or not unique.")
    intercept_se = _number()
    intercept_status = serializers.CharField(help_text=f"One of: {', '.join(STATUSES)}.")
    probability = _number("The intercept as a probability.")
    slope = _number("In logits for each opportunity. Null unless its status allows.")
    slope_se = _number()
    slope_status = serializers.CharField(help_text="As `intercept_status`.")


class ModelValuesSerializer(serializers.Serializer):
    log_likelihood = _number()
    plain_log_likelihood = _number()
    parameters = serializers.IntegerField(allow_null=True)
    converged = serializers.BooleanField()
    found_by_search = serializers.BooleanField()
    fewest_students = serializers.IntegerField(help_text="What rests on fewer is withheld from you.")
    notes = texts()
    results = KCValuesSerializer(many=True)


class ProficiencySerializer(serializers.Serializer):
    student = serializers.CharField()
    observations = serializers.IntegerField()
    proficiency = serializers.FloatField(help_text="In logits.")
    proficiency_se = _number()


class ProficienciesSerializer(serializers.Serializer):
    found_by_search = serializers.BooleanField()
    notes = texts()
    results = ProficiencySerializer(many=True)


class Values(SubjectView):
    role = Role.VIEWER

    @responds_with(ModelValuesSerializer, parameters=[ChosenModelSerializer])
    def get(self, request: Request, pk: int) -> Response:
        """Get each KC's parameters, with standard errors."""
        model, kind = self.kc_model(pk), chosen_model(request)
        result, values = shown_run(model, kind).figures, values_of(model, kind)
        fit = {field: getattr(result, field) for field in _OF_THE_FIT}
        return Response(
            fit
            | {
                "found_by_search": model.found_by_search,
                "fewest_students": model.dataset.fewest_students,
                "notes": values.notes,
                "results": records(values.kcs),
            }
        )


class Proficiencies(SubjectView):
    @responds_with(ProficienciesSerializer, parameters=[ChosenModelSerializer])
    def get(self, request: Request, pk: int) -> Response:
        """Get each student's proficiency, with its standard error."""
        model, kind = self.kc_model(pk), chosen_model(request)
        values = values_of(model, kind)
        return Response(
            {
                "found_by_search": model.found_by_search,
                "notes": values.notes,
                "results": records(values.students),
            }
        )


urlpatterns = [
    path("kc-models/<int:pk>/values/", Values.as_view()),
    path("kc-models/<int:pk>/proficiencies/", Proficiencies.as_view()),
]
