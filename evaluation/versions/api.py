from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.datasets import deletion
from evaluation.datasets.serializers import DatasetSerializer
from evaluation.versions import changes, importing
from evaluation.versions.serializers import (
    ChangesQuerySerializer,
    ChangesSerializer,
    NewVersionSerializer,
    SinceSerializer,
    VersionSerializer,
)
from evaluation.web.api import SubjectView, responds_with, validated
from evaluation.web.errors import ProblemSerializer
from registry import rates
from registry.access import VERSION, version_numbered
from registry.models import Role


class Versions(SubjectView):
    role = Role.PUBLIC

    @extend_schema(responses=VersionSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """List the versions that you can see, oldest first."""
        versions = self.dataset(pk).visible_versions.select_related("upload")
        return Response(VersionSerializer(versions, many=True).data)

    @responds_with(DatasetSerializer, code=202, request={"multipart/form-data": NewVersionSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Add a file, which makes the next version. Poll the leaderboard until `pending` is 0."""
        dataset = self.dataset(pk)
        rates.count_upload(request.user)
        importing.add_data(dataset, **validated(NewVersionSerializer, request.data))
        return Response(DatasetSerializer(dataset).data, status.HTTP_202_ACCEPTED)


class OneVersion(SubjectView):
    role = Role.OWNER

    @extend_schema(responses={204: None, 400: ProblemSerializer})
    def delete(self, request: Request, pk: int, number: int) -> Response:
        """Delete a version with its file, KC models and results. Later versions keep their rows."""
        deletion.delete_version(version_numbered(self.dataset(pk), number))
        return Response(status=status.HTTP_204_NO_CONTENT)


class UnimportedFile(SubjectView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Remove an added file that failed, or that has yet to be read."""
        deletion.delete_unimported_data(self.dataset(pk))
        return Response(status=status.HTTP_204_NO_CONTENT)


class WhatChanged(SubjectView):
    @responds_with(ChangesSerializer, parameters=[ChangesQuerySerializer])
    def get(self, request: Request, pk: int) -> Response:
        """See what changed since an earlier version. Poll until `pending` is 0."""
        dataset, query = self.dataset(pk), validated(ChangesQuerySerializer, request.query_params)
        earlier = changes.earlier_version(dataset, query.get("since"))
        return Response(ChangesSerializer(changes.changes_of(dataset, earlier, query.get("kc_model"))).data)

    @responds_with(
        ChangesSerializer, code=202, request=SinceSerializer, parameters=[OpenApiParameter(VERSION, int)]
    )
    def post(self, request: Request, pk: int) -> Response:
        """Compare the rows with an earlier version's, and score its fits on the new ones, anew."""
        dataset, body = self.dataset(pk, only_reads=True), validated(SinceSerializer, request.data)
        changes.compare_again(dataset, earlier := changes.earlier_version(dataset, body.get("since")))
        return Response(
            ChangesSerializer(changes.changes_of(dataset, earlier)).data, status.HTTP_202_ACCEPTED
        )


urlpatterns = [
    path("datasets/<int:pk>/versions/", Versions.as_view()),
    path("datasets/<int:pk>/versions/<int:number>/", OneVersion.as_view()),
    path("datasets/<int:pk>/versions/unimported/", UnimportedFile.as_view()),
    path("datasets/<int:pk>/changes/", WhatChanged.as_view()),
]
