from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.runs.provenance import provenance_of
from evaluation.web.api import SubjectView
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


urlpatterns = [path("kc-models/<int:pk>/provenance/", KCModelProvenance.as_view())]
