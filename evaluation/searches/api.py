from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.analyses.service import visible_analysis
from evaluation.searches import results
from evaluation.web.api import SubjectView, responds_with, validated
from evaluation.web.fields import texts
from registry.models import Role


class SearchOptionsSerializer(serializers.Serializer):
    kc_models = texts(help_text="The names that `start` and `factors` may give.")
    custom_fields = texts(help_text="The custom fields that can be factors.")
    varying_fields = texts(help_text="Those left out because they vary within a step.")
    most_seconds = serializers.IntegerField()


class MoveQuerySerializer(serializers.Serializer):
    model = serializers.IntegerField(default=1, help_text="A found model's place, from 1.")
    move = serializers.IntegerField(default=1, help_text="A move's place, from 1.")


class MoveCurvesSerializer(serializers.Serializer):
    before = serializers.ListField(child=serializers.DictField(), help_text="Of the KCs that the move took.")
    after = serializers.ListField(child=serializers.DictField(), help_text="Of the KCs that it left.")


class Curves(SubjectView):
    role = Role.VIEWER

    @responds_with(MoveCurvesSerializer, parameters=[MoveQuerySerializer])
    def get(self, request: Request, pk: int) -> Response:
        """Give the learning curves before and after one move of a search."""
        search = visible_analysis(request, results.KIND, pk, self.role)
        return Response(results.move_curves(search, **validated(MoveQuerySerializer, request.query_params)))


urlpatterns = [
    path("searches/<int:pk>/curves/", Curves.as_view(), name="api-search-curves"),
]
