"""The endpoints that every kind of analysis has."""

from typing import Any

from django.urls import URLPattern, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.analyses import service
from evaluation.analyses.kinds import Kind, kinds_with_pages
from evaluation.analyses.serializers import AnalysisSerializer, settings_serializer
from evaluation.datasets.deletion import delete_analysis
from evaluation.models import Analysis
from evaluation.web.api import SubjectView, responds_with, validated
from registry import rates
from registry.models import Role


def routes(kind: Kind) -> list[URLPattern]:
    """Each kind gets classes of its own, so that the schema shows its settings and answers."""
    settings = settings_serializer(kind.settings.__name__, kind.fields)

    def with_settings(suffix: str, base: type) -> Any:
        name = kind.name.title().replace("-", "") + suffix
        return type(name, (base,), {"settings": settings(help_text="As requested.")})

    listed = with_settings("Serializer", AnalysisSerializer)
    results = with_settings("ResultsSerializer", kind.results_serializer)
    queries = [kind.results_query] if kind.results_query else []

    def answer(analysis: Analysis, code: int = status.HTTP_202_ACCEPTED, **query: Any) -> Response:
        summary = None if analysis.summary is None else kind.summary(analysis)
        return Response(results(analysis, context=query | {"summary": summary}).data, code)

    class View(SubjectView):
        role = Role.VIEWER

        def analysis(self, pk: int) -> Analysis:
            return service.visible_analysis(self.request, kind.name, pk, self.role)

    class Options(SubjectView):
        @responds_with(kind.options_serializer or OpenApiTypes.OBJECT)
        def get(self, request: Request, pk: int) -> Response:
            """List what the settings can use in this dataset."""
            return Response(kind.options(self.dataset(pk)))

    class List(View):
        @extend_schema(responses=listed(many=True))
        def get(self, request: Request, pk: int) -> Response:
            """List the dataset's analyses of this kind, the newest first."""
            return Response(listed(service.analyses_of(self.dataset(pk), kind.name), many=True).data)

        @responds_with(results, code=202, request=settings)
        def post(self, request: Request, pk: int) -> Response:
            """Start an analysis of this kind. Every setting has a default."""
            dataset = self.dataset(pk)
            rates.count_search(request.user)
            # DRF would read a form's missing booleans as false and its missing list as empty.
            values = validated(settings, request.data)
            given = {name: value for name, value in values.items() if name in request.data}
            return answer(service.start(dataset, kind.settings(**given)))

    class Detail(View):
        @responds_with(results, parameters=queries)
        def get(self, request: Request, pk: int) -> Response:
            """Give its progress and, once it is done, its results."""
            analysis = self.analysis(pk)
            query = validated(kind.results_query, request.query_params) if kind.results_query else {}
            return answer(analysis, status.HTTP_200_OK, **query)

        @extend_schema(responses={204: None})
        def delete(self, request: Request, pk: int) -> Response:
            """Delete it, ending it if it is running. Any KC models that it added stay."""
            delete_analysis(self.analysis(pk))
            return Response(status=status.HTTP_204_NO_CONTENT)

    class Stop(View):
        @extend_schema(request=None, responses={202: results})
        def post(self, request: Request, pk: int) -> Response:
            """Stop it. If it has begun and can stop early, it keeps what it has. If not, it is cancelled."""
            service.stop(self.analysis(pk))
            return answer(self.analysis(pk))

    class Retry(View):
        @extend_schema(request=None, responses={202: results})
        def post(self, request: Request, pk: int) -> Response:
            """Run it again if it failed or was cancelled."""
            service.retry(self.analysis(pk))
            return answer(self.analysis(pk))

    return [
        path(f"datasets/<int:pk>/{kind.name.removesuffix('-study')}-options/", Options.as_view()),
        path(f"datasets/<int:pk>/{kind.path}/", List.as_view()),
        path(f"{kind.path}/<int:pk>/", Detail.as_view()),
        path(f"{kind.path}/<int:pk>/stop/", Stop.as_view()),
        path(f"{kind.path}/<int:pk>/retry/", Retry.as_view()),
    ]


urlpatterns = [route for kind in kinds_with_pages() for route in routes(kind)]
