from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.web.api import SubjectView, responds_with, validated
from registry import sharing
from registry.models import Dataset, Role


class ShareSerializer(serializers.Serializer):
    user = serializers.CharField()
    role = serializers.CharField(source="get_role_display", help_text="`viewer` or `editor`.")


class PublishedSerializer(serializers.Serializer):
    published = serializers.BooleanField(help_text="Whether anyone may see the leaderboard and curves.")


class AudienceSerializer(PublishedSerializer):
    owner = serializers.CharField()
    shares = ShareSerializer(many=True)


class RelativeSerializer(AudienceSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class SharingSerializer(AudienceSerializer):
    related = RelativeSerializer(
        many=True, help_text="Samples and the like, through which others see its rows."
    )
    notice = serializers.CharField(help_text="What KCBoard has withdrawn to protect students, and why.")


class GivenRoleSerializer(serializers.Serializer):
    role = serializers.ChoiceField(
        list(sharing.GIVEN_ROLES), help_text="`owner` hands the dataset over, and leaves you an editor."
    )


def _sharing(dataset: Dataset) -> Response:
    related = [
        _audience(each) | {"id": each.pk, "name": each.name} for each in sharing.shown_relatives(dataset)
    ]
    answer = _audience(dataset) | {"related": related, "notice": dataset.sharing_notice}
    return Response(SharingSerializer(answer).data)


def _audience(dataset: Dataset) -> dict[str, Any]:
    return {"owner": dataset.owner, "published": dataset.published, "shares": sharing.shares_of(dataset)}


class Sharing(SubjectView):
    role = Role.OWNER

    @extend_schema(responses=SharingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """See who may view or edit a dataset, and whether it is published."""
        return _sharing(self.dataset(pk))

    @responds_with(SharingSerializer, request=PublishedSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Publish a dataset's leaderboard and curves, or withdraw them."""
        dataset = self.dataset(pk)
        sharing.publish(dataset, **validated(PublishedSerializer, request.data))
        return _sharing(dataset)


class Share(SubjectView):
    role = Role.OWNER

    @responds_with(SharingSerializer, operation_id="datasets_share", request=GivenRoleSerializer)
    def put(self, request: Request, pk: int, user: str) -> Response:
        """Give an account a role in a dataset, in place of any that it had."""
        dataset = self.dataset(pk)
        sharing.share(
            dataset, user, sharing.GIVEN_ROLES[validated(GivenRoleSerializer, request.data)["role"]]
        )
        dataset.refresh_from_db()
        return _sharing(dataset)

    @responds_with(None, code=204, operation_id="datasets_unshare")
    def delete(self, request: Request, pk: int, user: str) -> Response:
        """Take away an account's role in a dataset and its samples."""
        sharing.unshare(self.dataset(pk), user)
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("datasets/<int:pk>/sharing/", Sharing.as_view()),
    path("datasets/<int:pk>/sharing/<str:user>/", Share.as_view()),
]
