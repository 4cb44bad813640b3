from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.analyses.service import retry_jobs
from evaluation.boards import downloads, service, work
from evaluation.boards.serializers import (
    BoardOptionsSerializer,
    CancelledSerializer,
    CancelSerializer,
    ChosenKCModelSerializer,
    ComparingSerializer,
    LeaderboardSerializer,
    RankedModelSerializer,
    RetriedSerializer,
    RetrySerializer,
    WantedBoardSerializer,
)
from evaluation.runs import asking
from evaluation.runs.serializers import QueuedSerializer
from evaluation.web.api import DatasetActions, responds_with, responds_with_csv, validated
from registry.models import Role


class BoardViewSet(DatasetActions):
    roles = dict.fromkeys(["leaderboard", "leaderboard_csv", "leaderboard_json"], Role.PUBLIC)

    @responds_with(LeaderboardSerializer, parameters=[BoardOptionsSerializer])
    @action(detail=True)
    def leaderboard(self, request: Request, pk: int) -> Response:
        """Get the finished models' figures. Poll until `pending` is 0."""
        board = service.leaderboard(self.get_object(), **self._board_options())
        return Response(LeaderboardSerializer(board).data)

    @responds_with_csv(parameters=[BoardOptionsSerializer])
    @action(detail=True, url_path="leaderboard/csv")
    def leaderboard_csv(self, request: Request, pk: int) -> HttpResponse:
        """Download the leaderboard for a spreadsheet."""
        return downloads.download(self.get_object(), "csv", **self._board_options())

    @responds_with(RankedModelSerializer(many=True), parameters=[BoardOptionsSerializer])
    @action(detail=True, url_path="leaderboard/json")
    def leaderboard_json(self, request: Request, pk: int) -> HttpResponse:
        """Download the leaderboard as a list of rows."""
        return downloads.download(self.get_object(), "json", **self._board_options())

    @responds_with(QueuedSerializer, code=202, request=WantedBoardSerializer)
    @action(detail=True, methods=["post"], url_path="fits")
    def fit_board(self, request: Request, pk: int) -> Response:
        """Fit every KC model with a student model, or with `all`. Models that are added later get it too."""
        dataset = self.get_object()
        queued = asking.fit_board(dataset, **validated(WantedBoardSerializer, request.data))
        return Response({"queued": queued}, status.HTTP_202_ACCEPTED)

    @responds_with(ComparingSerializer, 202, request=ChosenKCModelSerializer)
    @action(detail=True, methods=["post"], url_path="compare-student-models")
    def compare_student_models(self, request: Request, pk: int) -> Response:
        """Run the student models that the log supports, with the best KC model. Poll the board of `all`."""
        answer = asking.compare_student_models(
            self.get_object(), **validated(ChosenKCModelSerializer, request.data)
        )
        return Response(answer, status.HTTP_202_ACCEPTED)

    @extend_schema(request=None, responses={202: QueuedSerializer})
    @action(detail=True, methods=["post"], url_path="fits/outdated")
    def fill_in_schemes(self, request: Request, pk: int) -> Response:
        """Run again whatever was computed before one of today's schemes existed."""
        return Response({"queued": asking.fill_in_schemes(self.get_object())}, status.HTTP_202_ACCEPTED)

    @responds_with(RetriedSerializer, code=202, request=RetrySerializer)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: int) -> Response:
        """Run failed and cancelled jobs again."""
        dataset = self.get_object()
        retried = retry_jobs(work.jobs_of(dataset, validated(RetrySerializer, request.data).get("job")))
        return Response({"retried": retried}, status.HTTP_202_ACCEPTED)

    @responds_with(CancelledSerializer, request=CancelSerializer)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: int) -> Response:
        """Stop waiting and running jobs. Finished results stay."""
        dataset = self.get_object()
        cancelled = work.cancel(work.jobs_of(dataset, validated(CancelSerializer, request.data).get("job")))
        return Response({"cancelled": cancelled})

    def _board_options(self) -> dict[str, Any]:
        return validated(BoardOptionsSerializer, self.request.query_params)
