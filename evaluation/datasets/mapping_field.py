from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from studentmodels import InputError
from studentmodels.reading import MAPPING_KEYS, ColumnMapping, MappingKey
from studentmodels.reading.logs.mapping import SECONDS_IN

UNITS = list(SECONDS_IN)
"""Two keys share these choices, so the schema needs one name for them."""
_TYPES: dict[str, dict[str, Any]] = {
    "columns": {"type": "array", "items": {"type": "string"}},
    "readings": {"type": "object", "additionalProperties": {"type": "string"}},
    "number": {"type": "number"},
    "flag": {"type": "boolean"},
}


def _property(key: MappingKey) -> dict[str, Any]:
    choices = {"enum": [value for value, _ in key.choices]} if key.kind == "choice" else {}
    return _TYPES.get(key.kind, {"type": "string"}) | choices | {"description": key.help}


@extend_schema_field(
    {"type": "object", "properties": {key.name: _property(key) for key in MAPPING_KEYS}, "example": {}},
    "ColumnMapping",
)
class MappingField(serializers.JSONField):
    """A `ColumnMapping`. A form or a query carries it as JSON text."""

    def to_internal_value(self, data: Any) -> Any:
        values: Any = super().to_internal_value(data)
        try:
            mapping = ColumnMapping.from_dict(values)
        except InputError as error:
            raise serializers.ValidationError(str(error)) from error
        # PostgreSQL stores neither a null character nor half of a surrogate pair.
        for value in mapping.as_dict().values():
            for each in value if isinstance(value, list | dict) else [value]:
                serializers.CharField(allow_blank=True).run_validation(str(each))
        return mapping

    def to_representation(self, value: Any) -> Any:
        return value.as_dict() if isinstance(value, ColumnMapping) else value
