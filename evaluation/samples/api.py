from dataclasses import asdict

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.datasets.serializers import DatasetSerializer
from evaluation.samples import service
from evaluation.web.api import SubjectView, responds_with, validated
from evaluation.web.fields import DictField, ListField
from registry import rates
from registry.models import LONGEST_NAME


def _choices(help_text: str) -> serializers.DictField:
    values = ListField(child=serializers.CharField(allow_blank=True))
    return DictField(child=values, default=dict, help_text=help_text)


class FiltersSerializer(serializers.Serializer):
    keep = _choices("Values by field. A row needs one of the values of every field.")
    drop = _choices("Values by field. A row with any of them is left out.")
    dates = DictField(
        child=serializers.DateField(allow_null=True),
        default=dict,
        help_text="`from` and `until`: the first and last day, for a log with times. Either may be left out.",
    )


class NewSampleSerializer(FiltersSerializer):
    name = serializers.CharField(max_length=LONGEST_NAME, required=False, allow_blank=True)


class SampleCountsSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    observations = serializers.IntegerField(help_text="The graded rows.")
    students = serializers.IntegerField()
    steps = serializers.IntegerField()


class SampleFieldsSerializer(serializers.Serializer):
    filters = serializers.DictField(
        child=serializers.DictField(child=serializers.IntegerField()),
        help_text="By field, each value's rows.",
    )
    dates = serializers.DictField(
        child=serializers.DateField(),
        allow_null=True,
        help_text="The log's first and last day, as `from` and `until`. Null if it has no times.",
    )


class Samples(SubjectView):
    @extend_schema(responses=DatasetSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """List the samples of a dataset. Each is a dataset too."""
        listed = service.samples_of(self.dataset(pk), request.user)
        return Response(DatasetSerializer(listed, many=True).data)

    @responds_with(DatasetSerializer, code=202, request=NewSampleSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Make a dataset of the rows that pass the filters. It inherits the KC models."""
        parent = self.dataset(pk)
        rates.count_upload(request.user)
        sample = service.create_sample(parent, **validated(NewSampleSerializer, request.data))
        return Response(DatasetSerializer(self.dataset(sample.pk)).data, status.HTTP_202_ACCEPTED)


class SampleFields(SubjectView):
    @responds_with(SampleFieldsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """List the fields and values that a sample can filter on."""
        dataset = self.dataset(pk)
        return Response({"filters": service.fields_of(dataset), "dates": service.dates_of(dataset)})


class SamplePreview(SubjectView):
    @responds_with(SampleCountsSerializer, request=FiltersSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Count what a sample would hold."""
        return Response(
            asdict(service.preview(self.dataset(pk), **validated(FiltersSerializer, request.data)))
        )


urlpatterns = [
    path("datasets/<int:pk>/samples/", Samples.as_view()),
    path("datasets/<int:pk>/samples/filters/", SampleFields.as_view()),
    path("datasets/<int:pk>/samples/preview/", SamplePreview.as_view()),
]
