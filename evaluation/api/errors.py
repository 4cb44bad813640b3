from typing import Any

from rest_framework import serializers, status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from studentmodels import InputError


class ProblemSerializer(serializers.Serializer):
    detail = serializers.CharField(help_text="What is wrong, and where.")
    by_field = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()), required=False
    )


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every refusal has a `detail` that can be shown as it is."""
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, serializers.ValidationError) and isinstance(error.detail, dict):
        detail = " ".join(f"{field}: {' '.join(map(str, causes))}" for field, causes in error.detail.items())
        return Response({"detail": detail, "by_field": error.detail}, status.HTTP_400_BAD_REQUEST)
    return exception_handler(error, context)
