from rest_framework import serializers

from evaluation.models import FIGURES, Result
from studentmodels.fitting.statistical_models import STATISTICAL_MODELS


class QueuedSerializer(serializers.Serializer):
    queued = serializers.IntegerField(help_text="Fits that were missing, failed or cancelled.")


class FiguresSerializer(serializers.ModelSerializer):
    notes = serializers.DictField(child=serializers.CharField(), help_text="By field: what to know of it.")

    class Meta:
        model = Result
        fields = FIGURES


class StandingSerializer(serializers.Serializer):
    statistical_model = serializers.ChoiceField(list(STATISTICAL_MODELS), source="kind.name")
    state = serializers.CharField(source="job.state", allow_null=True, help_text="Its job's, if asked for.")
    error = serializers.CharField()
    figures = FiguresSerializer(source="result", allow_null=True)


class SideBySideSerializer(serializers.Serializer):
    note = serializers.CharField(help_text="What to know before comparing them.")
    found_by_search = serializers.BooleanField(help_text="If so, all but nested figures are optimistic.")
    fits = StandingSerializer(many=True)
