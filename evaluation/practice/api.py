from typing import Any

import pyarrow.compute as pc
from django.http import StreamingHttpResponse
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import IntegerField

from evaluation.practice import serializers, service
from evaluation.texts.service import with_step_texts
from evaluation.web.api import SubjectView, responds_with, responds_with_csv, validated
from evaluation.web.pagination import limit_field, offset_field, paged
from registry.models import Role
from studentmodels.practice.report import PracticeReport


class PracticeQuery(service.ReportQuery):
    limit = limit_field()
    offset = offset_field()


class MasteryQuery(PracticeQuery):
    student_number = IntegerField(
        min_value=1, max_value=2**31, required=False, help_text="Only this student."
    )


class _TableView(SubjectView):
    table = ""

    def least_role(self) -> Role:
        return service.ROLES[self.table]

    def answer(self, pk: int, query_class: type[PracticeQuery] = PracticeQuery) -> Response:
        model, query = self.kc_model(pk), validated(query_class, self.request.query_params)
        report = service.report_of(model, query, self.table in service.WITH_LEARNING)
        rows = service.table_of(report, self.table)
        if "student_number" in query:
            rows = rows.filter(pc.field("student_number") == query["student_number"])
        about = {"found_by_search": model.found_by_search, "fewest_students": report.fewest_students}
        source = service.source_of(report, self.table)
        page = paged(self.request, query, rows)
        if self.table == "steps":
            page["results"] = with_step_texts(model.dataset, page["results"])
        return Response(source | about | self.summary(report) | page)

    def summary(self, report: PracticeReport) -> dict[str, Any]:
        return {}


class KCs(_TableView):
    table = "kcs"

    @responds_with(serializers.PracticeReportSerializer, parameters=[PracticeQuery])
    def get(self, request: Request, pk: int) -> Response:
        """Say what to cut, add and redesign, and give each KC's practice before and after mastery."""
        return self.answer(pk)

    def summary(self, report: PracticeReport) -> dict[str, Any]:
        figures = {
            name: getattr(report, name) for name in ("estimate", "after_mastery", "time_after_mastery")
        }
        return figures | {"advice": report.advice.to_dict("records"), "notes": report.notes}


class Steps(_TableView):
    table = "steps"

    @responds_with(serializers.PracticeStepsSerializer, parameters=[PracticeQuery])
    def get(self, request: Request, pk: int) -> Response:
        """List the steps, those that are much harder or easier than their KCs predict first."""
        return self.answer(pk)


class Students(_TableView):
    table = "students"

    @responds_with(serializers.PracticeStudentsSerializer, parameters=[PracticeQuery])
    def get(self, request: Request, pk: int) -> Response:
        """Count the KCs that each student has practised, has mastered and is wheel-spinning on."""
        return self.answer(pk)


class Mastery(_TableView):
    table = "mastery"

    @responds_with(serializers.PracticeMasterySerializer, parameters=[MasteryQuery])
    def get(self, request: Request, pk: int) -> Response:
        """Give each student's mastery of each KC that they practised."""
        return self.answer(pk, MasteryQuery)


class WheelSpinning(_TableView):
    table = "wheel-spinning"

    @responds_with(serializers.WheelSpinningSerializer, parameters=[PracticeQuery])
    def get(self, request: Request, pk: int) -> Response:
        """List each student and KC with ten opportunities and no three right in a row among them."""
        return self.answer(pk)

    def summary(self, report: PracticeReport) -> dict[str, Any]:
        listed = report.wheel_spinning["student_number"].nunique()
        return {"students": listed, "students_by_chance": report.wheel_spinning_by_chance}


class Download(_TableView):
    @responds_with_csv(parameters=[service.ReportQuery])
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """Download this table of the practice report."""
        model = self.kc_model(pk)
        return service.download(model, validated(service.ReportQuery, request.query_params), self.table)


_REPORT = "kc-models/<int:pk>/practice/"
urlpatterns = [
    path(_REPORT, KCs.as_view()),
    *(path(f"{_REPORT}{view.table}/", view.as_view()) for view in (Steps, Students, Mastery, WheelSpinning)),
    *(path(f"{_REPORT}{table}.csv", Download.as_view(table=table)) for table in service.ROLES),
]
