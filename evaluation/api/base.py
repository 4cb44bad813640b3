from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request

from registry.services import download_original
from studentmodels import InputError
from studentmodels.report import quoted


class _WhateverIsAccepted(DefaultContentNegotiation):
    """The URL says what comes back, so `Accept: text/csv` is no reason to refuse a download."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class VisibleViewSet(mixins.RetrieveModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """Reaches only the rows that the user may see. To anyone else, they do not exist."""

    http_method_names = ["get", "post", "patch", "delete", "head", "options"]
    lookup_value_converter = "int"
    content_negotiation_class = _WhateverIsAccepted

    def get_queryset(self) -> Any:
        rows: Any = super().get_queryset()
        return rows.visible_to(self.request.user)


class UploadViewSet(VisibleViewSet):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def original(self, request: Request, pk: int) -> FileResponse:
        """Download the uploaded file, as it came."""
        return download_original(self.get_object())


def validated(serializer_class: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = serializer_class(data=data)
    serializer.is_valid(raise_exception=True)
    # A mistyped key in a JSON body would otherwise pass for its default.
    if type(data) is dict and (unknown := data.keys() - serializer.fields.keys()):
        raise InputError(
            f"There is no field {quoted(min(unknown))}. The fields are: {', '.join(serializer.fields)}."
        )
    return serializer.validated_data
