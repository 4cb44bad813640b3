from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.runs import service
from evaluation.runs.provenance import provenance_of, provenance_of_run
from evaluation.runs.serializers import FiguresSerializer
from evaluation.web.api import ANY_FILE, SubjectView
from evaluation.web.fields import texts
from registry.models import Role


class ProvenanceSerializer(serializers.Serializer):
    statistical_model = serializers.CharField()
    link = serializers.CharField(help_text="The result's page. Renaming does not change it.")
    checksum = serializers.CharField(allow_null=True, help_text="SHA-256 of the uploaded log, for editors.")
    fingerprint = serializers.CharField(help_text="Equal for a dataset's models that cover the same rows.")
    seed = serializers.IntegerField(help_text="Deals the folds.")
    version = serializers.CharField(help_text="Of the KCBoard that computed the result.")
    computed_at = serializers.DateTimeField()
    methods = serializers.CharField(help_text="A paragraph for a paper.")


class KCModelProvenance(SubjectView):
    role = Role.PUBLIC

    @extend_schema(responses=ProvenanceSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Get the origin and methods of each of a KC model's finished results."""
        return Response(ProvenanceSerializer(provenance_of(self.kc_model(pk), request), many=True).data)


class CalibrationBinSerializer(serializers.Serializer):
    predicted = serializers.FloatField(help_text="The mean chance of success.")
    observed = serializers.FloatField(help_text="The share that was correct.")
    observations = serializers.IntegerField()
    students = serializers.IntegerField()


class RunSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    dataset = serializers.IntegerField()
    dataset_version = serializers.IntegerField()
    kc_model = serializers.IntegerField(allow_null=True)
    found_by_search = serializers.BooleanField()
    figures = FiguresSerializer()
    calibration = CalibrationBinSerializer(many=True, help_text="Of the next-answer predictions, by tenths.")
    exhibits = serializers.ListField(
        child=serializers.DictField(), help_text="Each has a `title`, a `text` and `bars`."
    )
    tables = texts(help_text="The names of its tables of parameters.")
    provenance = ProvenanceSerializer()


class RunDetail(SubjectView):
    role = Role.PUBLIC

    @extend_schema(responses=RunSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Get a finished run's figures, calibration and methods."""
        run = service.visible_run(request, pk, self.role)
        fitted = service.full_fit(run)
        answer = {
            "id": run.pk,
            "dataset": run.dataset_id,
            "dataset_version": run.version.number,
            "kc_model": run.kc_model_id,
            "found_by_search": run.figures.found_by_search,
            "figures": run.shown_row(run.dataset),
            "calibration": service.calibration(run, run.dataset),
            "exhibits": service.exhibits(run, fitted),
            "tables": list(fitted.tables()),
            "provenance": provenance_of_run(
                run, run.dataset, request.build_absolute_uri(run.get_absolute_url())
            ),
        }
        return Response(RunSerializer(answer).data)


class RunPredictions(SubjectView):
    @extend_schema(responses=ANY_FILE)
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """Download the student-step table with a run's predictions and folds."""
        return service.download_predictions(service.visible_run(request, pk))


class RunTable(SubjectView):
    @extend_schema(responses=ANY_FILE)
    def get(self, request: Request, pk: int, table: str) -> HttpResponseBase:
        """Download one of a run's tables of parameters."""
        return service.download_table(service.visible_run(request, pk), table)


urlpatterns = [
    path("kc-models/<int:pk>/provenance/", KCModelProvenance.as_view()),
    path("runs/<int:pk>/", RunDetail.as_view()),
    path("runs/<int:pk>/predictions/", RunPredictions.as_view()),
    path("runs/<int:pk>/tables/<slug:table>.csv", RunTable.as_view()),
]
