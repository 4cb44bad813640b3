"""Parts of the API's requests and answers that several features use."""

from collections.abc import Iterable
from typing import Any

from django.utils.datastructures import MultiValueDict
from rest_framework import serializers
from rest_framework.fields import empty

from studentmodels.support.checkpoints import checkpoint

MOST_FAULTS = 10
"""That an answer lists for one field."""


class ListField(serializers.ListField):
    """For a request. DRF's would describe every bad member, of which a body can hold millions."""

    def get_value(self, dictionary: Any) -> Any:
        """A form's field that is left blank is no value, as for DRF's other fields."""
        value = super().get_value(dictionary)
        return empty if isinstance(dictionary, MultiValueDict) and value == [""] else value

    def run_child_validation(self, data: Any) -> list[Any]:
        return list(_checked(self.child, enumerate(data)).values())


class DictField(serializers.DictField):
    """Likewise."""

    def run_child_validation(self, data: Any) -> dict[str, Any]:
        return _checked(self.child, ((str(key), value) for key, value in data.items()))


def _checked(child: serializers.Field, members: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    values, faults = {}, {}
    for key, member in members:
        checkpoint()
        try:
            values[key] = child.run_validation(member)
        except serializers.ValidationError as error:
            faults[key] = error.detail
            if len(faults) == MOST_FAULTS:
                break
    if faults:
        raise serializers.ValidationError(faults)
    return values


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


def upload_field(help_text: str, required: bool = True) -> serializers.FileField:
    not_a_file = "This is text, not a file. With curl, put @ before the path: -F file=@log.txt"
    return serializers.FileField(
        allow_empty_file=True, required=required, help_text=help_text, error_messages={"invalid": not_a_file}
    )


class ReportSerializer(serializers.Serializer):
    """What an import read, and what it left out or renamed."""

    file = serializers.CharField()
    layout = serializers.CharField()
    rows_read = serializers.IntegerField()
    notes = texts()
    rows_kept = serializers.IntegerField(required=False, allow_null=True, help_text="Of a log's `rows_read`.")
    left_out = serializers.DictField(
        child=serializers.IntegerField(), required=False, help_text="The rest, by cause."
    )
    ungraded = serializers.IntegerField(required=False, help_text="Rows of the log that no fit uses.")


class DeletionSerializer(serializers.Serializer):
    """What would go."""

    kc_models = texts()
    results = serializers.IntegerField()
    uploads = texts(help_text="Names of uploaded files.")
    unfinished_jobs = serializers.IntegerField()
    samples = texts(help_text="Names of samples. They stay.")
    analyses = texts(help_text="Such as “2 searches”.")
    shares = texts(help_text="The usernames of those who lose their role.")
    published = serializers.BooleanField(help_text="Whether a public link stops working.")


def step_text_field() -> serializers.CharField:
    return serializers.CharField(allow_null=True, help_text="Null if the step has none, and for the public.")
