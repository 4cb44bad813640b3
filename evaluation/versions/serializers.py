from rest_framework import serializers

from evaluation.web.fields import upload_field
from registry.models import Version
from studentmodels.versions.appending import ADD, MODES, OVERLAPS


class VersionSerializer(serializers.ModelSerializer):
    mode = serializers.CharField(source="upload.mode", default=None, help_text="Null for the first.")

    class Meta:
        model = Version
        fields = ["number", "created_at", "mode", "students", "steps", "rows", "is_shown"]


class NewVersionSerializer(serializers.Serializer):
    file = upload_field("More of the log, in the same layout. It is read with the dataset's mapping.")
    mode = serializers.ChoiceField(
        MODES, default=ADD, help_text="More rows, or a cumulative export that replaces the last."
    )
    overlap = serializers.ChoiceField(
        OVERLAPS,
        required=False,
        help_text="For adding to a log with no times or attempt ids: whether the file repeats earlier rows.",
    )


class SinceSerializer(serializers.Serializer):
    since = serializers.IntegerField(required=False, help_text="A version. By default, the one before.")


class ChangesQuerySerializer(SinceSerializer):
    kc_model = serializers.IntegerField(required=False, help_text="Whose KCs. By default, the best one's.")


def _rows(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), help_text=help_text)


class ChangesSerializer(serializers.Serializer):
    version = serializers.IntegerField()
    since = serializers.IntegerField()
    pending = serializers.IntegerField(help_text="Jobs that will add to this answer.")
    status = serializers.CharField(
        allow_null=True, help_text="Of the job behind `counts`, `steps_without_kc` and `new_rows`, if any."
    )
    error = serializers.CharField(allow_blank=True)
    notes = serializers.ListField(child=serializers.CharField(), help_text="Of the import of `version`.")
    counts = serializers.DictField(
        allow_null=True, help_text="For students, steps and rows: `before`, `after`, `new` and `gone`."
    )
    steps_without_kc = _rows("By KC model: the `count` of new steps that have no KC, and the first `steps`.")
    new_rows = _rows("The earlier version's fits, scored on the new rows.")
    unfinished_runs = serializers.IntegerField(help_text="Fits that had not ended when those were scored.")
    ranks = _rows("Each KC model's group, rank and ΔAIC under AFM, before and after.")
    kc_model = serializers.IntegerField(allow_null=True, help_text="Whose `kcs` these are.")
    kcs = _rows("The KCs whose verdict on learning or whose difficulty moved.")
