"""Long lists in the API, a page at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from rest_framework import serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request

_MOST = 1_000_000_000


def limit_field(default: int | None = None, most: int = _MOST) -> serializers.IntegerField:
    help_text = "The most to give." if default else "The most to give. By default, all."
    return serializers.IntegerField(
        min_value=1, max_value=most, default=default, allow_null=default is None, help_text=help_text
    )


def offset_field() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, default=0, help_text="How many to pass over.")


class PageSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text="In all pages together.")
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)


class Pagination(LimitOffsetPagination):
    """Takes its limit and offset from a validated query, because DRF alone ignores a bad value in silence."""

    def __init__(self, query: dict[str, Any]) -> None:
        self.query = query

    def get_limit(self, request: Request) -> int:
        return self.query["limit"] or _MOST

    def get_offset(self, request: Request) -> int:
        return self.query["offset"]

    def places(self, count: int, request: Any = None) -> NDArray[np.int64]:
        """The page's positions in a list of `count` rows."""
        return np.array(self.paginate_queryset(range(count), request), np.int64)


def paged(
    request: Request, query: dict[str, Any], rows: Sequence[Any] | pa.Table, key: str = "results"
) -> dict[str, Any]:
    """The fields of `PageSerializer`, and the page's rows under `key`."""
    pagination = Pagination(query)
    places = pagination.places(len(rows), request)
    page = rows.take(places).to_pylist() if isinstance(rows, pa.Table) else [rows[place] for place in places]
    answer = pagination.get_paginated_response(page).data
    answer[key] = answer.pop("results")
    return answer
