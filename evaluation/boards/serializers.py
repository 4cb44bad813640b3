from typing import Any

from rest_framework import serializers

from evaluation.boards.service import Work
from evaluation.models import FIGURES, Result
from evaluation.web.fields import texts
from jobs.models import Job
from studentmodels.fitting.statistical_models import AFM, STATISTICAL_MODELS
from studentmodels.ranking.leaderboard import COLUMNS, DEFAULT_ORDERING, LEAD_FIELDS


class RankedModelSerializer(serializers.ModelSerializer):
    """A fitted KC model or an external analysis. Ranks stay within a group, which covers the same rows."""

    id = serializers.IntegerField(allow_null=True, help_text="The KC model's. Null for an external analysis.")
    external_id = serializers.IntegerField(allow_null=True, help_text="Set if the row is self-reported.")
    found_by_search = serializers.BooleanField()
    name = serializers.CharField()
    description = serializers.CharField()
    author = serializers.CharField()
    group = serializers.IntegerField()
    rank = serializers.IntegerField(allow_null=True)
    delta_aic = serializers.FloatField(allow_null=True, help_text=COLUMNS["delta_aic"].explanation)
    best = texts(help_text="Fields in which it leads.")
    mark = serializers.CharField(help_text="`found by search`, `self-reported`, or empty.")
    unearned = texts(help_text="Fields that are optimistic or self-reported, and so take no rank.")
    caveat = serializers.CharField(help_text="What the mark means for its figures.")
    notes = serializers.DictField(child=serializers.CharField(), help_text="By field: what to know of it.")

    class Meta:
        model = Result
        fields = [
            "id",
            "external_id",
            "found_by_search",
            "name",
            "group",
            "rank",
            "delta_aic",
            *FIGURES,
            "best",
            "mark",
            "unearned",
            "caveat",
            "description",
            "author",
        ]
        extra_kwargs = {field: {"help_text": column.explanation} for field, column in COLUMNS.items()}

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for field, meaning in LEAD_FIELDS.items():
            kind = serializers.BooleanField if field.startswith("told_apart") else serializers.FloatField
            fields[field] = kind(allow_null=True, help_text=meaning)
        return fields

    def to_representation(self, instance: Any) -> dict[str, Any]:
        # A ranked row holds plain values already, and a call for each of its fields is slow on a long board.
        return {field: instance[field] for field in self.fields.keys()}  # noqa: SIM118


class JobSerializer(serializers.Serializer):
    id = serializers.IntegerField(allow_null=True, help_text="Null while it waits for the log's import.")
    kind = serializers.ChoiceField(Work.KINDS)
    name = serializers.CharField(help_text="Of the file or the KC model.")
    state = serializers.ChoiceField(Job.State.choices)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    error = serializers.CharField()
    kc_model_id = serializers.IntegerField(allow_null=True)
    upload_id = serializers.IntegerField(allow_null=True)


class LeaderboardSerializer(serializers.Serializer):
    statistical_model = serializers.ChoiceField(list(STATISTICAL_MODELS))
    note = serializers.CharField(help_text="What to know before comparing this board with AFM's.")
    pending = serializers.IntegerField(
        help_text="Imports, and this board's fits, that are waiting or running."
    )
    unfitted = serializers.IntegerField(
        help_text="KC models whose fit for this board has not been asked for."
    )
    withheld = serializers.IntegerField(help_text="Rows that cover too few students for you to see them.")
    results = RankedModelSerializer(many=True)
    jobs = JobSerializer(many=True, help_text="The work that is waiting, running or failed.")


class BoardOptionsSerializer(serializers.Serializer):
    statistical_model = serializers.ChoiceField(list(STATISTICAL_MODELS), default=AFM.name)
    ordering = serializers.CharField(
        default=DEFAULT_ORDERING, help_text=f"One of {', '.join(COLUMNS)}. A leading minus reverses it."
    )


class WantedBoardSerializer(serializers.Serializer):
    statistical_model = serializers.ChoiceField(list(STATISTICAL_MODELS))


class RetrySerializer(serializers.Serializer):
    job = serializers.IntegerField(required=False, help_text="By default, every failed job of the dataset.")


class RetriedSerializer(serializers.Serializer):
    retried = serializers.IntegerField()


class CancelSerializer(serializers.Serializer):
    job = serializers.IntegerField(
        required=False, help_text="By default, every unfinished job of the dataset."
    )


class CancelledSerializer(serializers.Serializer):
    cancelled = serializers.IntegerField()
