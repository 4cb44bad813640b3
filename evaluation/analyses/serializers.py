from collections.abc import Iterable
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from evaluation.models import Analysis
from evaluation.web.fields import ListField
from studentmodels.support.settings import Setting

_FIELDS: dict[type, Any] = {
    str: serializers.CharField,
    int: serializers.IntegerField,
    float: serializers.FloatField,
    bool: serializers.BooleanField,
}


class AnalysisSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="number")
    dataset = serializers.IntegerField(source="dataset_id")
    created_at = serializers.DateTimeField()
    job = serializers.IntegerField(source="job_id")
    status = serializers.CharField(
        source="job.state", help_text="`waiting`, `running`, `done`, `failed` or `cancelled`."
    )
    progress = serializers.FloatField(source="job.progress", help_text="From 0 to 1.")
    error = serializers.CharField()
    stop_requested = serializers.BooleanField()
    best_so_far = serializers.DictField(source="shown_best", allow_null=True)
    version = serializers.CharField(source="release", help_text="Of the KCBoard that computed it.")


class ResultsSerializer(AnalysisSerializer):
    """An analysis with its results."""

    summary = serializers.SerializerMethodField(help_text="Null until it is done.")

    @extend_schema_field(serializers.DictField(allow_null=True))
    def get_summary(self, analysis: Analysis) -> Any:
        return self.context["summary"]


def settings_serializer(name: str, settings: Iterable[Setting]) -> type[serializers.Serializer]:
    return type(
        f"{name}Serializer", (serializers.Serializer,), {each.name: _field(each) for each in settings}
    )


def _field(setting: Setting) -> serializers.Field:
    common = {"default": setting.default, "allow_null": setting.default is None, "help_text": setting.help}
    if setting.is_list:
        return ListField(child=_FIELDS[setting.type](), **common)
    if setting.type is str and setting.choices:
        return serializers.ChoiceField(list(setting.choices), **common)
    if setting.type in (int, float):
        common |= {"min_value": setting.least, "max_value": setting.most}
    return _FIELDS[setting.type](**common)
