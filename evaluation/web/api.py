from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, mixins, permissions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from evaluation.web.errors import ProblemSerializer
from evaluation.web.parameters import refuse_unread
from registry import access
from registry.models import Dataset, KCModel, Role
from registry.services import download_original

ANY_FILE = {(200, "*/*"): OpenApiTypes.BINARY, 400: ProblemSerializer}
"""The `responses` of a download."""


class _WhateverIsAccepted(DefaultContentNegotiation):
    """The URL says what comes back, so `Accept: text/csv` is no reason to refuse a download."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class _SignedInUnlessPublic(permissions.IsAuthenticated):
    def has_permission(self, request: Request, view: Any) -> bool:
        is_public = view.least_role() == Role.PUBLIC and request.method in access.READING
        return is_public or super().has_permission(request, view)


class StrictView(APIView):
    """The base of every endpoint. It refuses a parameter or field that the endpoint does not declare."""

    content_negotiation_class = _WhateverIsAccepted

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        refuse_unread(self, request)


class SubjectView(StrictView):
    """A view of a dataset or of something in one."""

    permission_classes = [_SignedInUnlessPublic]
    role = Role.EDITOR
    """That reading takes. Any other request takes an editor, or more."""

    def least_role(self) -> Role:
        return self.role

    def dataset(self, pk: int, only_reads: bool = False) -> Dataset:
        return access.visible_dataset(self.request, pk, self.least_role(), only_reads)

    def kc_model(self, pk: int) -> KCModel:
        return access.visible_kc_model(self.request, pk, self.least_role())

    def part(self, rows: QuerySet[access.Row], pk: int) -> access.Row:
        return access.visible_part(self.request, rows, pk, self.least_role())

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Http404 | PermissionDenied) and not self.request.user.is_authenticated:
            exc = exceptions.NotAuthenticated()
        return super().handle_exception(exc)


class SubjectViewSet(viewsets.GenericViewSet, SubjectView):
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]
    lookup_value_converter = "int"
    roles: dict[str, Role] = {}
    """By action, where it is not an editor's."""

    def least_role(self) -> Role:
        return self.roles.get(self.action, self.role)


class DatasetActions(SubjectViewSet):
    """The actions that a feature adds under a dataset's address."""

    queryset = Dataset.objects.all()

    def get_object(self) -> Dataset:
        return self.dataset(self.kwargs["pk"])


class VisibleViewSet(mixins.RetrieveModelMixin, mixins.DestroyModelMixin, SubjectViewSet):
    def get_object(self) -> Any:
        return self.part(self.get_queryset(), self.kwargs["pk"])


class UploadViewSet(VisibleViewSet):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def original(self, request: Request, pk: int) -> FileResponse:
        """Download the uploaded file, as it came."""
        return download_original(self.get_object())


def responds_with(answer: Any, code: int = 200, **schema: Any) -> Any:
    """`extend_schema` for an endpoint that gives this answer, or else a 400 that says what is wrong."""
    return extend_schema(responses={code: answer, 400: ProblemSerializer}, **schema)


def responds_with_csv(**schema: Any) -> Any:
    return extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR, 400: ProblemSerializer}, **schema)


def validated(serializer_class: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = serializer_class(data=data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
