from typing import Any

from rest_framework import serializers

from evaluation.web.fields import ListField, ReportSerializer, step_text_field, upload_field
from evaluation.web.pagination import PageSerializer, limit_field, offset_field
from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME, KCModel, KCModelUpload
from studentmodels.reading.kc_models.questions import KC_KINDS
from studentmodels.reading.logs.mapping import KC_SEPARATORS


class WholeKCModelSerializer(serializers.ModelSerializer):
    """A KC model, in an answer that only editors get."""

    class Meta:
        model = KCModel
        fields = [
            "id",
            "dataset",
            "name",
            "description",
            "author",
            "upload",
            "parent",
            "matched_steps",
            "found_by_search",
            "made_from_text",
            "created_at",
        ]
        read_only_fields = ["dataset", "upload", "parent", "matched_steps", "found_by_search"]
        validators: list = []  # The service checks the name, under the dataset's lock.


class KCModelSerializer(WholeKCModelSerializer):
    """A KC model. Below editor, its description leaves out the list of edits."""

    def to_representation(self, instance: KCModel) -> dict[str, Any]:
        return super().to_representation(instance) | {"description": instance.shown_description}


class UnmatchedRowSerializer(serializers.Serializer):
    line = serializers.IntegerField(allow_null=True, help_text="Null in a copy.")
    text = serializers.CharField(help_text="The names, or else the Step ID, that the row has.")


class StepSerializer(serializers.Serializer):
    hierarchy = serializers.CharField()
    problem = serializers.CharField()
    name = serializers.CharField()
    text = step_text_field()


class StepsSerializer(PageSerializer):
    steps = StepSerializer(many=True)


class SliceSerializer(serializers.Serializer):
    offset = offset_field()
    limit = limit_field(1000, most=10_000)


class KCModelUploadSerializer(serializers.ModelSerializer):
    report = ReportSerializer(allow_null=True, help_text="Null until the file is read.")
    kc_models = WholeKCModelSerializer(many=True)
    error = serializers.CharField(source="job.error", default="", help_text="Why it could not be read.")
    unmatched_rows = UnmatchedRowSerializer(many=True, help_text="The first rows that match no step.")

    class Meta:
        model = KCModelUpload
        fields = [
            "id",
            "dataset",
            "file_name",
            "created_at",
            "error",
            "report",
            "kc_models",
            "unmatched_count",
            "unmatched_rows",
        ]


class NewKCModelsSerializer(serializers.Serializer):
    file = upload_field("One or more KC models.")
    kind = serializers.ChoiceField(
        list(KC_KINDS.items()), required=False, allow_blank=True, help_text="For an ambiguous file."
    )
    kc_separator = serializers.ChoiceField(
        KC_SEPARATORS, required=False, allow_blank=True, help_text="What stands between the KCs of a cell."
    )
    sheet = serializers.CharField(
        max_length=LONGEST_NAME, required=False, allow_blank=True, help_text="Of a workbook."
    )
    encoding = serializers.CharField(
        max_length=LONGEST_NAME, required=False, allow_blank=True, help_text="Of a text file."
    )
    description = serializers.CharField(max_length=LONGEST_DESCRIPTION, required=False, allow_blank=True)
    author = serializers.CharField(max_length=LONGEST_NAME, required=False, allow_blank=True)


class CopySerializer(serializers.Serializer):
    kc_models = ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**63 - 1),
        allow_empty=False,
        max_length=10_000,
        help_text="Ids of KC models, all of one other dataset.",
    )
