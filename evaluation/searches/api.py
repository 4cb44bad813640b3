from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.datasets.deletion import delete_analysis
from evaluation.models import Search
from evaluation.searches import service
from evaluation.web.api import SubjectView, validated
from evaluation.web.errors import ProblemSerializer
from evaluation.web.fields import texts
from registry import rates
from registry.models import Role
from studentmodels.search import CRITERIA, MOVES, SearchSettings


class SearchOptionsSerializer(serializers.Serializer):
    kc_models = texts(help_text="The names that `start` and `factors` may give.")
    custom_fields = texts(help_text="The custom fields that can be factors.")
    varying_fields = texts(help_text="Those left out because they vary within a step.")
    most_seconds = serializers.IntegerField()


class SearchSettingsSerializer(serializers.Serializer):
    start = serializers.CharField(
        default=None,
        allow_null=True,
        help_text="A KC model's name. By default, the best that no search found.",
    )
    factors = texts(
        default=None, allow_null=True, help_text="KC models' names. By default, all that no search found."
    )
    field_factors = serializers.BooleanField(
        default=None, allow_null=True, help_text="Use custom fields. By default, unless `factors` is given."
    )
    criterion = serializers.ChoiceField(CRITERIA, default=SearchSettings.criterion)
    seconds = serializers.FloatField(
        default=SearchSettings.seconds,
        max_value=service.MOST_SECONDS,
        help_text="The time budget, for the search and its honest gain together.",
    )
    seed = serializers.IntegerField(
        default=0, help_text="Deals the item folds. The leaderboard's are those of 0."
    )
    honest_gain = serializers.BooleanField(
        default=True, help_text="If false, no move is tested on unseen steps."
    )
    moves = serializers.ChoiceField(MOVES, default=SearchSettings.moves)


class SearchBestSerializer(serializers.Serializer):
    score = serializers.FloatField(help_text="The AIC or BIC of the model that would be kept now.")
    gain = serializers.FloatField(help_text="How far that is below the start's.")
    kcs = serializers.IntegerField()
    moves = serializers.IntegerField()
    start = serializers.CharField(help_text="The starting model's name at the time.")
    evaluated = serializers.IntegerField(help_text="The models fitted in full.")
    honest_gain = serializers.FloatField(allow_null=True, help_text="The fall in RMSE on unseen steps.")


class SearchSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    dataset = serializers.IntegerField(source="dataset_id")
    created_at = serializers.DateTimeField()
    settings = SearchSettingsSerializer(help_text="As requested.")
    job = serializers.IntegerField(source="job_id")
    status = serializers.CharField(
        source="job.state", help_text="`waiting`, `running`, `done`, `failed` or `cancelled`."
    )
    progress = serializers.FloatField(source="job.progress", help_text="The share of the budget spent.")
    error = serializers.CharField()
    stop_requested = serializers.BooleanField()
    best_so_far = SearchBestSerializer(source="shown_best", allow_null=True)
    version = serializers.CharField(help_text="Of the KCBoard that computed it.")


class SearchResultsSerializer(SearchSerializer):
    summary = serializers.SerializerMethodField(
        help_text="`start`, the `found` models with their `moves` and `final_kcs`, `honest_gain`, "
        "`factors`, `notes` and `ended`. A deleted model's `id` is null. Null until the search is done."
    )

    @extend_schema_field(serializers.DictField(allow_null=True))
    def get_summary(self, search: Search) -> dict[str, Any] | None:
        return service.summary(search)


class MoveQuerySerializer(serializers.Serializer):
    model = serializers.IntegerField(default=1, help_text="A found model's place, from 1.")
    move = serializers.IntegerField(default=1, help_text="A move's place, from 1.")


class MoveCurvesSerializer(serializers.Serializer):
    before = serializers.ListField(child=serializers.DictField(), help_text="Of the KCs that the move took.")
    after = serializers.ListField(child=serializers.DictField(), help_text="Of the KCs that it left.")


class _SearchView(SubjectView):
    role = Role.VIEWER

    def search(self, pk: int) -> Search:
        return self.part(Search.objects.select_related("job"), pk)


class Options(SubjectView):
    @extend_schema(responses={200: SearchOptionsSerializer, 400: ProblemSerializer})
    def get(self, request: Request, pk: int) -> Response:
        """List what a search of this dataset can use."""
        return Response(service.options(self.dataset(pk)))


class Searches(SubjectView):
    role = Role.VIEWER

    @extend_schema(responses=SearchSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """List a dataset's searches, the newest first."""
        return Response(SearchSerializer(service.searches_of(self.dataset(pk)), many=True).data)

    @extend_schema(
        request=SearchSettingsSerializer, responses={202: SearchResultsSerializer, 400: ProblemSerializer}
    )
    def post(self, request: Request, pk: int) -> Response:
        """Start a search for better KC models. Every setting has a default."""
        dataset = self.dataset(pk)
        rates.count_search(request.user)
        # DRF would read a form's missing booleans as false and its missing list as empty.
        given = validated(SearchSettingsSerializer, request.data)
        settings = SearchSettings(**{name: given[name] for name in given if name in request.data})
        search = service.start_search(dataset, settings)
        return Response(SearchResultsSerializer(search).data, status.HTTP_202_ACCEPTED)


class Detail(_SearchView):
    @extend_schema(responses=SearchResultsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Give a search's best score so far and, once it is done, its models, moves and honest gain."""
        return Response(SearchResultsSerializer(self.search(pk)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete a search, ending it if it is running. The models that it added stay."""
        delete_analysis(self.search(pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Stop(_SearchView):
    @extend_schema(request=None, responses={202: SearchResultsSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Stop a search, keeping what it has found."""
        service.stop(self.search(pk))
        return Response(SearchResultsSerializer(self.search(pk)).data, status.HTTP_202_ACCEPTED)


class Curves(_SearchView):
    @extend_schema(
        parameters=[MoveQuerySerializer], responses={200: MoveCurvesSerializer, 400: ProblemSerializer}
    )
    def get(self, request: Request, pk: int) -> Response:
        """Give the learning curves before and after one move of a search."""
        search = self.search(pk)
        return Response(service.move_curves(search, **validated(MoveQuerySerializer, request.query_params)))


urlpatterns = [
    path("datasets/<int:pk>/search-options/", Options.as_view()),
    path("datasets/<int:pk>/searches/", Searches.as_view()),
    path("searches/<int:pk>/", Detail.as_view()),
    path("searches/<int:pk>/stop/", Stop.as_view()),
    path("searches/<int:pk>/curves/", Curves.as_view(), name="api-search-curves"),
]
