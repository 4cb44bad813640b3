from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.runs.service import visible_run
from evaluation.takeaway import service
from evaluation.web.api import ANY_FILE, SubjectView, responds_with, validated
from evaluation.web.fields import ListField, texts
from studentmodels.takeaway.answers import OUTCOMES
from studentmodels.takeaway.catalogue import kc_names
from studentmodels.takeaway.student import USUAL_TARGET

MOST_ANSWERS, MOST_NAMES, MOST_KCS_OF_AN_ANSWER = 5_000, 1_000, 50

_OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}
_TIME = "ISO 8601 text, or seconds since 1970."


def _name(**options: Any) -> serializers.CharField:
    return serializers.CharField(trim_whitespace=False, **options)


class _Names(ListField):
    child = _name()

    def to_internal_value(self, data: Any) -> Any:
        # DRF checks every member of a list before it looks at the length.
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


class _KCNames(_Names):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(kc_names(data) if isinstance(data, str) else data)


class AnswerSerializer(serializers.Serializer):
    """A first attempt. Each model reads only what it was fitted with."""

    step = _name(help_text="Its hierarchy, problem and name, joined by semicolons.")
    correct = serializers.JSONField(help_text=f"True or false, 1 or 0, or one of: {', '.join(OUTCOMES)}.")
    kcs = _KCNames(
        max_length=MOST_KCS_OF_AN_ANSWER, help_text="In place of the step's usual KCs.", **_OPTIONAL
    )
    time = serializers.JSONField(help_text=_TIME, **_OPTIONAL)
    start_time = serializers.JSONField(help_text=_TIME, **_OPTIONAL)
    duration = serializers.FloatField(help_text="Seconds.", **_OPTIONAL)
    first_duration = serializers.FloatField(help_text="Seconds.", **_OPTIONAL)
    incorrects = serializers.IntegerField(**_OPTIONAL)
    hints = serializers.IntegerField(**_OPTIONAL)
    corrects = serializers.IntegerField(**_OPTIONAL)
    skipped = serializers.BooleanField(**_OPTIONAL)


class HistorySerializer(serializers.Serializer):
    history: serializers.ListSerializer = serializers.ListSerializer(
        child=AnswerSerializer(),
        max_length=MOST_ANSWERS,
        default=list,
        help_text="One student's answers, oldest first.",
    )
    candidates = _Names(max_length=MOST_NAMES, default=list, help_text="Steps that may come next.")
    target = serializers.FloatField(min_value=0, max_value=1, default=USUAL_TARGET)
    time = serializers.JSONField(help_text=f"Of the next answer. {_TIME}", **_OPTIONAL)
    kcs = _KCNames(max_length=MOST_NAMES, help_text="Whose mastery is wanted. By default, all.", **_OPTIONAL)


class PredictionSerializer(serializers.Serializer):
    predictions = serializers.DictField(child=serializers.FloatField(), help_text="By candidate.")
    next_step = serializers.CharField(allow_null=True, help_text="The candidate nearest to `target`.")
    mastery = serializers.DictField(child=serializers.FloatField(), allow_null=True, help_text="By KC.")
    history_predictions = serializers.ListField(
        child=serializers.FloatField(allow_null=True), help_text="Each answer's chance before it was seen."
    )
    unknown_steps = texts(help_text="Those that the run's log lacks, which got the fallback.")
    unknown_kcs = texts()
    notes = texts()


class ModelFile(SubjectView):
    @extend_schema(responses=ANY_FILE)
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """Download a run's fitted model, for `studentmodels.load_model`."""
        return service.download(visible_run(request, pk))


class Predict(SubjectView):
    @responds_with(PredictionSerializer, request=HistorySerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Predict a student's next answer and mastery from their history. Nothing is stored."""
        run = visible_run(request, pk, only_reads=True)
        return Response(service.predict(run, **validated(HistorySerializer, request.data)))


urlpatterns = [
    path("runs/<int:pk>/model/", ModelFile.as_view()),
    path("runs/<int:pk>/predict/", Predict.as_view()),
]
