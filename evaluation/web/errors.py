from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from rest_framework import serializers, status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from evaluation.web.fields import MOST_FAULTS
from registry.rates import TooOftenError
from studentmodels import InputError

_LONGEST_DETAIL, _LONGEST_CAUSE = 4000, 500
OVER_THE_LIMITS = (RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent)


class ProblemSerializer(serializers.Serializer):
    detail = serializers.CharField(help_text="What is wrong, and where.")
    by_field = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()), required=False
    )


def over_the_limits() -> str:
    return (
        f"Files aside, this request is over the limit of {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes "
        f"or {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields, or it has too many files."
    )


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every refusal has a `detail` that can be shown as it is."""
    if isinstance(error, TooOftenError):
        wait = {"Retry-After": str(error.seconds)}
        return Response({"detail": str(error)}, status.HTTP_429_TOO_MANY_REQUESTS, headers=wait)
    if isinstance(error, OVER_THE_LIMITS):
        error = InputError(over_the_limits())
    elif isinstance(error, RecursionError):
        error = InputError("This request's JSON is nested too deeply.")
    if isinstance(error, InputError):
        return Response({"detail": _shown(error, _LONGEST_DETAIL)}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, serializers.ValidationError) and isinstance(error.detail, dict):
        by_field = {
            field: [_shown(cause, _LONGEST_CAUSE) for cause in _causes(detail)[:MOST_FAULTS]]
            for field, detail in error.detail.items()
        }
        detail = " ".join(f"{field}: {' '.join(causes)}" for field, causes in by_field.items())
        return Response(
            {"detail": _shown(detail, _LONGEST_DETAIL), "by_field": by_field}, status.HTTP_400_BAD_REQUEST
        )
    response = exception_handler(error, context)
    if response is not None:
        detail = (
            response.data["detail"] if isinstance(response.data, dict) else " ".join(_causes(response.data))
        )
        response.data = {"detail": _shown(detail, _LONGEST_DETAIL)}
    return response


def _shown(message: object, longest: int) -> str:
    """It may quote JSON of any length, or with half of a surrogate pair, which UTF-8 cannot carry."""
    text = str(message)
    if len(text) > longest:  # The cause may come before what is quoted, or after it.
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return text.encode(errors="replace").decode()


def _causes(detail: Any) -> list[str]:
    """A list or an object has its faults by position or key."""
    if isinstance(detail, dict):
        return [f"[{key}] {cause}" for key, inner in detail.items() for cause in _causes(inner)]
    return [cause for inner in detail for cause in _causes(inner)] if isinstance(detail, list) else [detail]
