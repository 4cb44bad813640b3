from typing import Any

from rest_framework import serializers

from evaluation.boards.work import Work
from evaluation.runs.serializers import FiguresSerializer, QueuedSerializer, StatisticalModelField
from evaluation.web.fields import texts
from jobs.models import Job
from studentmodels.models import AFM
from studentmodels.ranking.leaderboard import COLUMNS, LEAD_FIELDS


class RankedModelSerializer(FiguresSerializer):
    """A run. Ranks stay within a group, which covers the same rows."""

    id = serializers.IntegerField(allow_null=True, help_text="The KC model's, if the run has one.")
    run_id = serializers.IntegerField()
    external_id = serializers.IntegerField(allow_null=True, help_text="Set if the row is self-reported.")
    found_by_search = serializers.BooleanField()
    made_from_text = serializers.BooleanField(
        help_text="Whether its KC model groups the steps by their text."
    )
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
    finding = serializers.CharField(
        required=False, help_text="On the board of `all`: what wins in its group."
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for field, meaning in LEAD_FIELDS.items():
            kind = serializers.BooleanField if field.startswith("told_apart") else serializers.FloatField
            fields[field] = kind(allow_null=True, help_text=meaning)
        return fields

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return instance


class JobSerializer(serializers.Serializer):
    id = serializers.IntegerField(allow_null=True, help_text="Null while it waits for the log's import.")
    kind = serializers.ChoiceField(Work.KINDS)
    name = serializers.CharField(help_text="Of the file or the KC model.")
    state = serializers.ChoiceField(Job.State.choices)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    error = serializers.CharField()
    kc_model_id = serializers.IntegerField(allow_null=True)
    upload_id = serializers.IntegerField(allow_null=True)
    statistical_model = serializers.CharField(allow_null=True, help_text="Of a fit.")


class LeaderboardSerializer(serializers.Serializer):
    statistical_model = serializers.CharField()
    note = serializers.CharField(help_text="What to know before comparing this board with AFM's.")
    pending = serializers.IntegerField(
        help_text="Imports, and this board's fits, that are waiting or running."
    )
    unfitted = serializers.IntegerField(
        help_text="KC models whose fit for this board has not been asked for."
    )
    outdated = serializers.IntegerField(help_text="Runs that lack one of today's schemes.")
    withheld = serializers.IntegerField(help_text="Rows that cover too few students for you to see them.")
    results = RankedModelSerializer(many=True)
    jobs = JobSerializer(many=True, help_text="The work that is waiting, running or failed.")


class BoardOptionsSerializer(serializers.Serializer):
    statistical_model = StatisticalModelField(or_all=True, default=AFM.name)
    ordering = serializers.CharField(
        required=False, help_text=f"One of {', '.join(COLUMNS)}. A leading minus reverses it."
    )


class WantedBoardSerializer(serializers.Serializer):
    statistical_model = StatisticalModelField(or_all=True)


class WantedFitsSerializer(serializers.Serializer):
    statistical_model = StatisticalModelField(or_all=True, required=False)


class ChosenKCModelSerializer(serializers.Serializer):
    kc_model = serializers.IntegerField(required=False, allow_null=True, help_text="By default, the best.")


class ComparingSerializer(QueuedSerializer):
    kc_model = serializers.IntegerField()
    left_out = serializers.DictField(child=serializers.CharField(), help_text="By student model, the reason.")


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
