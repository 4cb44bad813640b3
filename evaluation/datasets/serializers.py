from typing import Any

from rest_framework import serializers

from evaluation.datasets.mapping_field import MappingField
from evaluation.web.fields import ReportSerializer, texts, upload_field
from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME, Dataset, Role

_OF_THE_FILE = ("file_name", "file_size", "checksum")  # A small log's answers follow from the last two.


class DatasetSerializer(serializers.ModelSerializer):
    """The file's details, `mapping` and `report` are null below editor, and `filters` below owner."""

    status = serializers.ChoiceField(Dataset.Status.choices, read_only=True)
    error = serializers.CharField(read_only=True, help_text="Why the import failed; otherwise empty.")
    progress = serializers.FloatField(source="job.progress", read_only=True, help_text="From 0 to 1.")
    kc_models = serializers.IntegerField(source="kc_model_count", read_only=True)
    version = serializers.IntegerField(
        source="version.number", read_only=True, allow_null=True, help_text="Of the rows, counted from 1."
    )
    rows = serializers.IntegerField(
        read_only=True, allow_null=True, help_text="Student-step rows, graded or not."
    )
    students = serializers.IntegerField(read_only=True, allow_null=True)
    steps = serializers.IntegerField(read_only=True, allow_null=True)
    report = ReportSerializer(read_only=True, allow_null=True)
    mapping = MappingField(read_only=True, allow_null=True)
    owner = serializers.CharField(read_only=True, allow_null=True, help_text="Null for the public.")
    role = serializers.ChoiceField(Role.labels, source="role_name", read_only=True, help_text="Yours.")

    class Meta:
        model = Dataset
        read_only_fields = [
            "parent",
            "filters",
            "file_name",
            "file_size",
            "checksum",
            "is_demo",
            "published",
        ]
        fields = [
            *("id", "name", "description", "citation", "status", "error", "progress", "kc_models"),
            *("version", "rows", "students", "steps"),
            *read_only_fields,
            *("created_at", "owner", "role", "mapping", "report"),
        ]
        extra_kwargs = {field: {"allow_null": True} for field in _OF_THE_FILE}

    def to_representation(self, instance: Dataset) -> dict[str, Any]:
        withheld = [] if instance.can_edit else [*_OF_THE_FILE, "mapping", "report"]
        withheld += [] if instance.is_own else ["filters"]  # They name students who are not in the sample.
        withheld += [] if instance.can_view else ["owner"]
        return super().to_representation(instance) | dict.fromkeys(withheld)


class NewDatasetSerializer(serializers.Serializer):
    file = upload_field("A tutor's log as Parquet, xlsx, TSV or CSV. Text may be gzipped or in a zip.")
    name = serializers.CharField(
        max_length=LONGEST_NAME, required=False, allow_blank=True, help_text="By default, the file's."
    )
    description = serializers.CharField(max_length=LONGEST_DESCRIPTION, required=False, allow_blank=True)
    citation = serializers.CharField(max_length=LONGEST_DESCRIPTION, required=False, allow_blank=True)
    mapping = MappingField(required=False)


class ChosenMappingSerializer(serializers.Serializer):
    mapping = MappingField()


class PreviewOptionsSerializer(serializers.Serializer):
    mapping = MappingField(required=False)


class QuestionSerializer(serializers.Serializer):
    key = serializers.CharField(help_text="Of the mapping, which settles it.")
    text = serializers.CharField()
    advice = serializers.CharField()
    guess = serializers.DictField(help_text="The likeliest answer, as part of a mapping.")


class OutcomeValueSerializer(serializers.Serializer):
    value = serializers.CharField()
    rows = serializers.IntegerField()
    reading = serializers.CharField()


class UnderstandingSerializer(serializers.Serializer):
    """What the log will become. Where there are questions, the rest follows their guesses."""

    questions = QuestionSerializer(many=True, help_text="The import fails until the mapping settles each.")
    problem = serializers.CharField(help_text="Why the file cannot be read with this mapping.")
    is_whole = serializers.BooleanField(help_text="False where the counts are of the start of a large file.")
    students = serializers.IntegerField(allow_null=True)
    steps = serializers.IntegerField(allow_null=True)
    rows = serializers.IntegerField(allow_null=True)
    observations = serializers.IntegerField(allow_null=True)
    items = texts(help_text="Of a matrix.")
    outcomes = OutcomeValueSerializer(many=True)
    order = serializers.CharField(help_text="What orders each student's practice.")
    kc_models = serializers.DictField(child=serializers.IntegerField(), help_text="How many KCs each has.")
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="Rows, by cause.")
    notes = texts()


class PreviewSerializer(serializers.Serializer):
    understanding = UnderstandingSerializer()
    headings = texts()
    rows = serializers.ListField(child=texts())
    layout = serializers.CharField(allow_null=True, help_text="Null if the file needs a mapping.")
    proposal = MappingField()
    sheets = texts()
