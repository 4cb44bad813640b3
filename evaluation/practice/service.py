"""A stored model's practice report, and the query that the pages and the API share."""

from typing import Any

import pyarrow as pa
from django.core.exceptions import PermissionDenied
from django.http import StreamingHttpResponse
from rest_framework import serializers

from evaluation.curves.service import fitted_of
from evaluation.runs.learning import evidence_key, evidence_of
from evaluation.runs.results import shown_run
from evaluation.runs.serializers import ChosenModelSerializer
from evaluation.web.downloads import streamed
from registry.memory import remembered
from registry.models import KCModel, Role
from studentmodels import practice_report
from studentmodels.exporting.delimited import delimited
from studentmodels.models import AFM
from studentmodels.practice.report import PracticeReport
from studentmodels.runs.learning import untested

ROLES = {
    "advice": Role.VIEWER,
    "kcs": Role.VIEWER,
    "steps": Role.VIEWER,
    "students": Role.EDITOR,
    "mastery": Role.EDITOR,
    "wheel-spinning": Role.EDITOR,
}
"""The report's tables, as addresses name them."""
WITH_LEARNING = ("advice", "kcs")
"""The other tables are spared the fit behind the evidence of learning."""
VIEWERS_THRESHOLDS = tuple(percent / 100 for percent in range(50, 100, 5))
"""With any threshold, a reader could home in on the one at which a single student changes sides."""
_BYTES_PER_ANSWER = 100


class ReportQuery(ChosenModelSerializer):
    threshold = serializers.FloatField(
        default=None,
        allow_null=True,
        help_text="Of mastery, between 0 and 1. By default 0.95 for BKT, and else 0.8. "
        "Viewers choose from 0.5, 0.55 … 0.95.",
    )


def report_of(model: KCModel, query: dict[str, Any], tests_learning: bool) -> PracticeReport:
    """For a valid `ReportQuery`, as far as the user for whom its dataset was found may see it."""
    kind, threshold, fewest = query["statistical_model"], query["threshold"], model.dataset.fewest_students
    if not model.dataset.can_edit and threshold not in (None, *VIEWERS_THRESHOLDS):
        raise PermissionDenied("Only editors may choose a threshold other than 0.5, 0.55 and so on to 0.95.")

    def make() -> PracticeReport:
        fit = fitted_of(model, kind)
        learning = evidence_of(model, kind) if tests_learning else untested(fit.design.data.kcs)
        return practice_report(fit, threshold, learning=learning, fewest_students=fewest)

    estimates, evidence = shown_run(model, kind).estimates_file.name, tests_learning and evidence_key(model)
    key = ("practice", model.pk, estimates, evidence, threshold, fewest)
    return remembered(key, make, lambda report: len(report.fit.design.data.counts) * _BYTES_PER_ANSWER)


def table_of(report: PracticeReport, table: str) -> pa.Table:
    """One of `ROLES`, with null for NaN."""
    return pa.Table.from_pandas(getattr(report, table.replace("-", "_")), preserve_index=False)


def source_of(report: PracticeReport, table: str) -> dict[str, Any]:
    """Whose estimates a table holds."""
    if table == "steps":
        return {"statistical_model": AFM.name}
    return {"statistical_model": report.statistical_model, "threshold": report.threshold}


def download(model: KCModel, query: dict[str, Any], table: str) -> StreamingHttpResponse:
    report = report_of(model, query, table in WITH_LEARNING)
    rows = table_of(report, table)
    for name, value in source_of(report, table).items():
        rows = rows.append_column(name, pa.repeat(value, len(rows)))
    return streamed(delimited(rows.column_names, [rows], ","), model.file_stem, f"practice-{table}.csv")
