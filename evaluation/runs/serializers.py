from typing import Any, get_type_hints

from rest_framework import serializers
from rest_framework.request import Request

from evaluation.web.api import validated
from studentmodels.fitting.figures import FIGURE_FIELDS, SCORE_FIELDS, Figures
from studentmodels.models import AFM, EVERY_MODEL, STUDENT_MODELS
from studentmodels.ranking.leaderboard import COLUMNS

_HELP = {
    "likelihood": "Its kind: `penalised`, `marginal` or `sequential`. AIC and BIC compare only within one.",
    "one_outcome": "Whether all its answers have the same outcome.",
    "nested": "Whether a nested search gave the item figures.",
    "seed": "Deals the folds.",
    "fingerprint": "Equal for runs that cover the same rows.",
    "version": "Of the KCBoard that computed the figures.",
} | {field: column.explanation for field, column in COLUMNS.items()}
_FIELD_OF_TYPE: dict[type, type[serializers.Field]] = {
    bool: serializers.BooleanField,
    int: serializers.IntegerField,
    float: serializers.FloatField,
    str: serializers.CharField,
}


def models_or_all() -> list[str]:
    return [*STUDENT_MODELS, EVERY_MODEL]


class StatisticalModelField(serializers.ChoiceField):
    """Its choices are read with each request, so they include whatever has been registered."""

    def __init__(self, or_all: bool = False, **options: Any) -> None:
        super().__init__(models_or_all() if or_all else list(STUDENT_MODELS), **options)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(str(data).lower() or ("" if self.required else AFM.name))


class ChosenModelSerializer(serializers.Serializer):
    statistical_model = StatisticalModelField(default=AFM.name)


def chosen_model(request: Request) -> str:
    return validated(ChosenModelSerializer, request.query_params)["statistical_model"]


class QueuedSerializer(serializers.Serializer):
    queued = serializers.IntegerField(help_text="Runs that were missing, failed, cancelled or out of date.")


class FiguresSerializer(serializers.Serializer):
    notes = serializers.DictField(child=serializers.CharField(), help_text="By field: what to know of it.")

    def get_fields(self) -> dict[str, serializers.Field]:
        hints = get_type_hints(Figures)
        types = {
            name: hints[name]
            for name in FIGURE_FIELDS
            if name not in ("name", "found_by_search", "notes", "scores")
        }
        types |= {
            name: (int if measure == "trained" else float) | None
            for name, (measure, _) in SCORE_FIELDS.items()
        }
        figures = {}
        for name, hint in types.items():
            kind, *or_none = getattr(hint, "__args__", [hint])
            figures[name] = _FIELD_OF_TYPE[kind](allow_null=bool(or_none), help_text=_HELP.get(name))
        return super().get_fields() | figures

    def to_representation(self, instance: Any) -> dict[str, Any]:
        # A row holds plain values already, and a call for each of its fields is slow on a long board.
        return {field: instance[field] for field in self.fields.keys()}  # noqa: SIM118


class StandingSerializer(serializers.Serializer):
    statistical_model = serializers.CharField(source="kind.name")
    run_id = serializers.IntegerField(allow_null=True)
    state = serializers.CharField(allow_null=True, help_text="Its job's, if asked for.")
    error = serializers.CharField()
    figures = FiguresSerializer(allow_null=True)


class SideBySideSerializer(serializers.Serializer):
    note = serializers.CharField(help_text="What to know before comparing them.")
    found_by_search = serializers.BooleanField(help_text="If so, all but nested figures are optimistic.")
    fits = StandingSerializer(many=True)
