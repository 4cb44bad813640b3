from typing import Any, cast

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.editor import new_steps, service
from evaluation.editor.draft_lists import KC_ORDERINGS, PAGE_SIZE, STEP_ORDERINGS
from evaluation.kc_models.serializers import KCModelSerializer
from evaluation.web.api import SubjectView, responds_with, validated
from evaluation.web.fields import DictField, ListField
from evaluation.web.pagination import limit_field, offset_field
from registry import rates
from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME, Role


def _ordering(columns: tuple[str, ...]) -> serializers.ChoiceField:
    return serializers.ChoiceField([sign + name for name in columns for sign in ("", "-")], required=False)


class DraftSerializer(serializers.Serializer):
    edits = ListField(
        child=serializers.JSONField(),
        default=list,
        help_text="Objects with an `op`: `split` (kc, steps, name), `merge` (kcs, name), `rename` "
        "(kc, name), `set`, `add` or `remove` (kc, steps), or `assign` (steps_by_kc). Steps are positions. "
        "`found_by_search`, which a suggested split has, marks the model.",
    )


class DraftKCQuerySerializer(serializers.Serializer):
    search = serializers.CharField(required=False, allow_blank=True, max_length=1000)
    ordering = _ordering(KC_ORDERINGS)
    offset = offset_field()
    limit = limit_field(PAGE_SIZE, most=1000)


class DraftStepQuerySerializer(DraftKCQuerySerializer):
    ordering = _ordering(STEP_ORDERINGS)
    values = DictField(
        child=serializers.CharField(allow_blank=True), required=False, help_text="A value by custom field."
    )
    without_kc = serializers.BooleanField(required=False, help_text="Keep only the steps that have no KC.")
    positions = serializers.BooleanField(required=False, help_text="Also list every match's position.")


class DraftQuerySerializer(DraftSerializer):
    kc = serializers.CharField(
        default=None, allow_null=True, trim_whitespace=False, help_text="Show this KC's steps and curve."
    )
    kcs = DraftKCQuerySerializer(required=False)
    steps = DraftStepQuerySerializer(required=False)


class DraftPageSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    offset = serializers.IntegerField()
    results = serializers.ListField(child=serializers.DictField())


class DraftStepPageSerializer(DraftPageSerializer):
    positions = serializers.ListField(child=serializers.IntegerField(), allow_null=True)


class DraftPreviewSerializer(serializers.Serializer):
    figures = serializers.DictField(help_text="The draft's `aic`, `bic`, `kcs`, `observations` and more.")
    parent_figures = serializers.DictField(help_text="The same of the parent, as on the leaderboard.")
    change = serializers.DictField(allow_null=True, help_text="In `aic` and `bic`. Null if the rows differ.")
    last_edit = serializers.DictField(allow_null=True, help_text="Its `description` and its own `change`.")
    kc = serializers.CharField(allow_null=True, help_text="The KC asked for, if the draft has it.")
    kcs = DraftPageSerializer()
    steps = DraftStepPageSerializer()
    steps_without_kc = serializers.IntegerField(help_text="In the whole draft.")
    changed_kcs = serializers.IntegerField(help_text="How many KCs gained or lost steps.")
    max_opportunity = serializers.IntegerField(help_text="Where the curves stop.")
    curves = serializers.DictField(help_text="`before` and `after`: curves of the chosen and changed KCs.")


class SavedDraftSerializer(DraftSerializer):
    name = serializers.CharField(max_length=LONGEST_NAME)
    description = serializers.CharField(max_length=LONGEST_DESCRIPTION, required=False, allow_blank=True)
    author = serializers.CharField(max_length=LONGEST_NAME, required=False, allow_blank=True)


class SuggestionQuerySerializer(DraftSerializer):
    kc = serializers.CharField(trim_whitespace=False, help_text="The draft's KC to split.")


class SuggestionSerializer(serializers.Serializer):
    sentence = serializers.CharField()
    factor = serializers.CharField(
        help_text="The KC, field's value, word, shape or text group that it splits by."
    )
    edit = serializers.DictField(help_text="Append this to the draft's edits to apply it.")
    aic_change = serializers.FloatField(help_text="From the draft, by a full fit. Below 0 is better.")
    bic_change = serializers.FloatField()


class KCSuggestionQuerySerializer(DraftSerializer):
    offset = offset_field()
    limit = limit_field(new_steps.MOST_STEPS, most=new_steps.MOST_STEPS)


class SimilarStepSerializer(serializers.Serializer):
    position = serializers.IntegerField()
    hierarchy = serializers.CharField(allow_blank=True)
    problem = serializers.CharField(allow_blank=True)
    name = serializers.CharField(allow_blank=True)
    text = serializers.CharField(allow_null=True)
    kcs = serializers.ListField(child=serializers.CharField())
    similarity = serializers.FloatField(help_text="Up to 1.")


class KCSuggestionSerializer(SimilarStepSerializer):
    agreement = serializers.FloatField(help_text="These KCs' share of the similar steps' votes.")
    similar = SimilarStepSerializer(many=True)
    edit = serializers.DictField(help_text="Append this to the draft's edits to accept it.")


class KCSuggestionPageSerializer(serializers.Serializer):
    steps_without_kc = serializers.IntegerField(help_text="`offset` and `limit` count these.")
    next_offset = serializers.IntegerField(allow_null=True)
    results = KCSuggestionSerializer(many=True, help_text="A step that is like no other is left out.")


class KCSuggestions(SubjectView):
    @responds_with(KCSuggestionPageSerializer, request=KCSuggestionQuerySerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Suggest KCs for the steps that have none in this model with some edits, and store nothing."""
        parent = self.kc_model(pk)
        return Response(new_steps.suggest(parent, **validated(KCSuggestionQuerySerializer, request.data)))


class Suggestions(SubjectView):
    @responds_with(SuggestionSerializer(many=True), request=SuggestionQuerySerializer)
    def post(self, request: Request, pk: int) -> Response:
        """List the best single splits of one KC of this model with some edits, and store nothing."""
        found = service.suggest(self.kc_model(pk), **validated(SuggestionQuerySerializer, request.data))
        return Response(SuggestionSerializer(found, many=True).data)


class DraftPreview(SubjectView):
    @responds_with(DraftPreviewSerializer, request=DraftQuerySerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Fit this model with some edits, and store nothing."""
        parent = self.kc_model(pk)
        query = validated(DraftQuerySerializer, request.data)
        lists: dict[str, Any] = {
            name: validated(serializer, cast(dict, request.data).get(name, {}))
            for name, serializer in (("kcs", DraftKCQuerySerializer), ("steps", DraftStepQuerySerializer))
        }
        return Response(service.preview(parent, query["edits"], query["kc"], **lists))


class Children(SubjectView):
    role = Role.PUBLIC

    @extend_schema(responses=KCModelSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """List the models that were edited from this one."""
        return Response(
            KCModelSerializer(self.kc_model(pk).dataset.kc_models.filter(parent=pk), many=True).data
        )

    @responds_with(KCModelSerializer, code=202, request=SavedDraftSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Save this model with some edits as a new model, and queue its evaluation."""
        parent = self.kc_model(pk)
        rates.count_upload(request.user)
        child = service.save(parent, **validated(SavedDraftSerializer, request.data))
        child.dataset = parent.dataset  # With the user's role.
        return Response(KCModelSerializer(child).data, status.HTTP_202_ACCEPTED)


urlpatterns = [
    path("kc-models/<int:pk>/draft/", DraftPreview.as_view(), name="api-kc-model-draft"),
    path("kc-models/<int:pk>/suggested-splits/", Suggestions.as_view(), name="api-kc-model-suggestions"),
    path("kc-models/<int:pk>/suggested-kcs/", KCSuggestions.as_view(), name="api-kc-model-suggested-kcs"),
    path("kc-models/<int:pk>/children/", Children.as_view(), name="api-kc-model-children"),
]
