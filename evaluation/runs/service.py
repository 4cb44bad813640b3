"""What one run's page and its API show, and its downloads."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from django.http import Http404, HttpRequest, StreamingHttpResponse

from evaluation.models import Run
from evaluation.runs.results import load_run, require_students
from evaluation.web.downloads import streamed
from registry import contents
from registry.access import visible_part
from registry.models import Dataset, Role
from studentmodels import Fitted
from studentmodels.data.small_groups import showable_parts
from studentmodels.exporting.delimited import delimited
from studentmodels.exporting.student_steps import predictions_of_design
from studentmodels.fitting.contract import Exhibit
from studentmodels.fitting.schemes import NEXT_ANSWER
from studentmodels.fitting.tables import for_reading
from studentmodels.models import STUDENT_MODELS
from studentmodels.runs.estimates import load_estimates
from studentmodels.runs.values import examined
from studentmodels.support.wording import quoted


def visible_run(request: HttpRequest, pk: int, least: Role = Role.EDITOR, only_reads: bool = False) -> Run:
    """A finished one of KCBoard's own."""
    runs = (
        Run.objects.finished()
        .filter(statistical_model__in=STUDENT_MODELS)
        .select_related("kc_model", "version")
    )
    run = visible_part(request, runs, pk, least, only_reads)
    require_students(run.dataset, run.students or 0, "This run covers")
    return run


def calibration(run: Run, dataset: Dataset) -> list[dict[str, Any]]:
    """Of its next-answer predictions, without the bins that rest on too few students for the reader."""
    score = run.figures.scores.get(NEXT_ANSWER.name)
    bins = (score and score.calibration) or []
    return _without_small_groups(bins, dataset)


def exhibits(run: Run, fitted: Fitted) -> list[dict[str, Any]]:
    """Likewise without small bars. `fitted` spares loading the log for a model that has no exhibits."""
    found = load_run(run).exhibits() if hasattr(fitted, "exhibits") else []
    return [shown_exhibit(each, run.dataset) for each in found]


def shown_exhibit(exhibit: Exhibit, dataset: Dataset) -> dict[str, Any]:
    if not dataset.can_edit and exhibit.students is not None and exhibit.students < dataset.fewest_students:
        exhibit = Exhibit(exhibit.title, "Too few students inform this for it to be shown.")
    bars = [bar._asdict() for bar in exhibit.bars]
    return exhibit._asdict() | {"bars": _without_small_groups(bars, dataset, exhibit.kind != "intervals")}


def full_fit(run: Run) -> Fitted:
    with contents.open_stored(run.estimates_file) as file:
        return load_estimates(file, run.figures).whole


def _without_small_groups(
    parts: list[dict[str, Any]], dataset: Dataset, of_one_whole: bool = True
) -> list[dict[str, Any]]:
    """A part whose `students` is None rests on all of them."""
    students = np.array(
        [dataset.students if each["students"] is None else each["students"] for each in parts]
    )
    wholes = np.zeros(len(parts), np.intp) if of_one_whole else np.arange(len(parts))
    shown = showable_parts(students, wholes, dataset.fewest_students)
    return [each for each, is_shown in zip(parts, shown, strict=True) if is_shown or dataset.can_edit]


def download_table(run: Run, name: str) -> StreamingHttpResponse:
    """One table of the full fit's parameters."""
    result = load_run(run)
    # Examined, so that a value with no finite estimate is labelled rather than printed.
    tables = for_reading(
        result.fitted, {**result.fitted.tables(), **examined(result, thorough=False)[0]}, result.design
    )
    if name not in tables:
        raise Http404(f"This run has no table {quoted(name)}. It has: {', '.join(tables)}.")
    rows = pa.Table.from_pandas(tables[name].filter(regex="(?<!_se)$"), preserve_index=False)
    return streamed(delimited(rows.column_names, [rows], ","), file_stem(run), f"{name}.csv")


def download_predictions(run: Run) -> StreamingHttpResponse:
    result = load_run(run)
    design = replace(result.design, log=contents.load_log(run.dataset))
    return streamed(
        predictions_of_design(design, result.estimates, result.seed), file_stem(run), "student-steps.txt"
    )


def file_stem(run: Run) -> str:
    return f"{run.label} {run.kc_model.file_stem}" if run.kc_model else f"{run.label} {run.dataset.name}"
