"""A leaderboard as a file."""

import json
from collections.abc import Sequence

from django.http import HttpResponse

from evaluation.boards.service import leaderboard
from evaluation.web.downloads import attachment
from registry.models import Dataset
from studentmodels.exporting import to_csv, to_latex
from studentmodels.models import AFM, EVERY_MODEL, label_of


def download(
    dataset: Dataset,
    extension: str,
    ordering: str | None = None,
    extra_fields: Sequence[str] = (),
    statistical_model: str = AFM.name,
    intervals: bool = False,
) -> HttpResponse:
    """The finished rows as `csv` or `json` with every field, or as `tex` with the usual and extra ones."""
    board = leaderboard(dataset, ordering, statistical_model)
    rows, is_usual = board.results, statistical_model == AFM.name
    if extension == "tex":
        is_named = is_usual or statistical_model == EVERY_MODEL
        sorted_by = (ordering or "").removeprefix("-")
        text = to_latex(
            rows,
            [*extra_fields, sorted_by],
            "" if is_named else f"{label_of(statistical_model)}. {board.note}",
            intervals,
        )
    else:
        text = to_csv(rows) if extension == "csv" else json.dumps(rows, indent=2, ensure_ascii=False)
    prefix = "" if is_usual else f"{statistical_model}-"
    return attachment(text, dataset.name, f"{prefix}leaderboard.{extension}")
