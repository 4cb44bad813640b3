"""Refuses whatever an API request holds that its endpoint would not read.

An endpoint takes what its `extend_schema` declares, so the reference and this check cannot drift apart.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.datastructures import MultiValueDict
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import force_instance
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from evaluation.runs import afm_only
from registry.access import READING, VERSION
from studentmodels import InputError
from studentmodels.support.wording import quoted

Fields = Mapping[str, serializers.Field]

_METHODS_WITH_A_BODY = ("POST", "PUT", "PATCH")
_DATASET_ROUTES = "api/datasets/<int:pk>/"
_CSRF_FIELD = "csrfmiddlewaretoken"
_REPEATABLE = serializers.ListField | serializers.ListSerializer | serializers.MultipleChoiceField


@dataclass(frozen=True)
class _Declared:
    query: Fields
    body: Fields
    answers_json: bool


_declarations: dict[tuple[type[APIView], str], _Declared] = {}


def refuse_unread(view: APIView, request: Request) -> None:
    """Raises `InputError`, naming what would be ignored."""
    method = str(request.method)
    if method == "OPTIONS" or method not in view.allowed_methods:
        return
    declared = _declared(view, method)
    query, body = _values_by_name(request.query_params), _values_by_name(request.data)
    is_form = isinstance(request.data, MultiValueDict)
    if is_form:
        body.pop(_CSRF_FIELD, None)
    if declared.answers_json and query.get("format") == ["json"]:
        del query["format"]
    if request.resolver_match and afm_only.is_afm_only(request.resolver_match.route):
        for given, fields in ((query, declared.query), (body, declared.body)):
            if afm_only.PARAMETER not in fields:
                for asked in given.pop(afm_only.PARAMETER, []):
                    afm_only.require_afm(asked)

    if misplaced := (query.keys() - declared.query.keys()) & declared.body.keys():
        raise InputError(
            f"{quoted(min(misplaced))} belongs in the body, not the address. "
            + _taken("query parameter", declared.query)
        )
    _refuse_unknown("query parameter", query, declared.query)
    _refuse_unknown("field", body, declared.body)
    _refuse_repeats(query, declared.query)
    _refuse_repeats(body, declared.body)
    if is_form:
        _refuse_objects(body, declared.body)
    elif isinstance(request.data, dict):
        _refuse_unknown_within(request.data, declared.body)


def declare_version(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Adds to the API's reference the parameter that every address of a dataset takes."""
    parameter = {
        "in": "query",
        "name": VERSION,
        "schema": {"type": "integer", "minimum": 1},
        "description": "An earlier version of the dataset. By default, the newest.",
    }
    for path, operations in result["paths"].items():
        if path.startswith("/api/datasets/{id}/") and "get" in operations:
            operations["get"].setdefault("parameters", []).append(parameter)
    return result


def _declared(view: APIView, method: str) -> _Declared:
    handler = getattr(view, method.lower())
    key = type(view), handler.__name__
    if key not in _declarations:
        schema = getattr(handler, "kwargs", {}).get("schema", AutoSchema)()
        schema.view, schema.method = view, method
        match = view.request.resolver_match
        takes_version = method in READING and match and match.route.startswith(_DATASET_ROUTES)
        _declarations[key] = _Declared(
            {**_query_fields(schema), **({VERSION: serializers.IntegerField()} if takes_version else {})},
            _body_fields(schema) if method in _METHODS_WITH_A_BODY else {},
            _answers_json(schema),
        )
    return _declarations[key]


def _query_fields(schema: AutoSchema) -> Fields:
    fields: dict[str, serializers.Field] = {}
    for parameter in schema.get_override_parameters():
        if not isinstance(parameter, OpenApiParameter):
            fields |= _writable(parameter)
        elif parameter.location == OpenApiParameter.QUERY:
            fields[parameter.name] = serializers.ListField() if parameter.many else serializers.CharField()
    return fields


def _body_fields(schema: AutoSchema) -> Fields:
    body = schema.get_request_serializer()
    kinds = body.values() if isinstance(body, dict) else filter(None, [body])  # A dict is by media type.
    return {name: field for serializer in kinds for name, field in _writable(serializer).items()}


def _answers_json(schema: AutoSchema) -> bool:
    """A download is declared under a status and a media type."""
    responses = schema.get_response_serializers()
    return not (isinstance(responses, dict) and any(isinstance(key, tuple) for key in responses))


def _writable(serializer: Any) -> Fields:
    # A fresh instance, since one made for a request would keep that request alive.
    fields = type(force_instance(serializer))().fields
    return {name: field for name, field in fields.items() if not field.read_only}


def _values_by_name(data: Any) -> dict[str, list[Any]]:
    if isinstance(data, MultiValueDict):
        return dict(data.lists())
    if not isinstance(data, dict):
        raise InputError("A JSON body must be an object.")
    return {name: [value] for name, value in data.items()}


def _refuse_unknown(noun: str, names: Iterable[str], fields: Fields) -> None:
    if unknown := [name for name in names if name not in fields]:
        raise InputError(f"There is no {noun} {quoted(unknown[0])}. {_taken(noun, fields)}")


def _taken(noun: str, fields: Fields) -> str:
    return f"The {noun}s are: {', '.join(fields)}." if fields else f"This request takes no {noun}s."


def _refuse_repeats(given: dict[str, list[Any]], fields: Fields) -> None:
    """Only the last value would be read."""
    for name, values in given.items():
        if len(values) > 1 and not isinstance(fields[name], _REPEATABLE):
            raise InputError(f"{quoted(name)} takes one value, but is given {len(values):,} times.")


def _refuse_objects(names: Iterable[str], fields: Fields) -> None:
    """DRF reads an object in a form as empty, whatever it holds."""
    for name in names:
        if isinstance(fields[name], serializers.DictField | serializers.BaseSerializer):
            raise InputError(f"{quoted(name)} is an object, so send the body as JSON.")


def _refuse_unknown_within(body: Mapping[str, Any], fields: Fields) -> None:
    for name, value in body.items():
        field, members = fields.get(name), [value]
        if isinstance(field, serializers.ListSerializer) and isinstance(value, list):
            field, members = field.child, value[: getattr(field, "max_length", None)]
        if isinstance(field, serializers.Serializer):
            inner = _writable(field)
            for member in members:
                if isinstance(member, dict):
                    _refuse_unknown("field", member, inner)
                    _refuse_unknown_within(member, inner)
