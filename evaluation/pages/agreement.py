from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from evaluation import agreement
from evaluation.templatetags.figures import full_label
from studentmodels.ranking.agreement import (
    FEWEST_MODELS,
    METRICS,
    TOO_FEW_OBSERVATIONS,
    AveragePair,
    GroupAgreement,
    Pair,
)
from studentmodels.ranking.leaderboard import COLUMNS, RMSE_FIELDS

_GROUPS_PER_PAGE = 50
_PAPERS_SCHEMES = ("rmse_student", "rmse_student_step", "rmse_unstratified")
_SHADES = 4
_MATRICES = {
    "pearson": "Pearson correlation",
    "spearman": "Spearman correlation",
    "same_pick": "Pick the same model",
}


@dataclass(frozen=True)
class Cell:
    a: str
    b: str
    text: str
    shade: str
    note: str


@require_safe
def study(request: HttpRequest) -> HttpResponse:
    found = agreement.study(request.user)
    context: dict[str, Any] = {
        "study": found,
        "fewest_models": FEWEST_MODELS,
        "too_few_observations": TOO_FEW_OBSERVATIONS,
    }
    if found.groups:
        chosen = next((group for group in found.groups if group.key == request.GET.get("group")), None)
        plotted = chosen or max(found.groups, key=lambda group: len(group.agreement.models))
        x, y = _metric(request, "x", "aic"), _metric(request, "y", "rmse_student")
        pairs = chosen.agreement.pairs if chosen else found.average
        context |= {
            "chosen": chosen,
            "plotted": plotted,
            "x": x,
            "y": y,
            "plotted_pair": next((p for p in plotted.agreement.pairs if {p.a, p.b} == {x, y}), None),
            "scatter": _scatter(plotted.agreement, x, y),
            "metrics": [COLUMNS[metric] for metric in METRICS],
            "schemes": [COLUMNS[metric] for metric in RMSE_FIELDS],
            "beside_paper": _beside_paper(found),
            "matrices": {title: _matrix(pairs, figure) for figure, title in _MATRICES.items()},
            "notes": list(dict.fromkeys(filter(None, (_note(pair, len(found.groups)) for pair in pairs)))),
            "page": Paginator(found.groups, _GROUPS_PER_PAGE).get_page(request.GET.get("page")),
        }
    return render(request, "pages/agreement.html", context)


def _metric(request: HttpRequest, axis: str, default: str) -> str:
    return metric if (metric := request.GET.get(axis, "")) in METRICS else default


def _beside_paper(found: agreement.Study) -> list[dict[str, Any]]:
    average = {(pair.a, pair.b): pair for pair in found.average}
    theirs = {"aic": found.paper.aic_correlations, "aicc": None, "bic": found.paper.bic_correlations}
    return [
        {
            "label": COLUMNS[criterion].label,
            "ours": [_show(average[criterion, scheme], "pearson") for scheme in _PAPERS_SCHEMES],
            "theirs": span,
        }
        for criterion, span in theirs.items()
    ]


def _matrix(pairs: Sequence[Pair | AveragePair], figure: str) -> list[tuple[str, list[Cell]]]:
    """The triangle under the diagonal, by row."""
    return [
        (COLUMNS[metric].label, [_cell(pair, figure) for pair in pairs if pair.b == metric])
        for metric in METRICS[1:]
    ]


def _cell(pair: Pair | AveragePair, figure: str) -> Cell:
    value = getattr(pair, figure) or 0
    shade = "opposed" if value < 0 else f"shade-{round(value**2 * _SHADES)}"
    return Cell(pair.a, pair.b, _show(pair, figure), shade, getattr(pair, "note", ""))


def _show(pair: Pair | AveragePair, figure: str) -> str:
    value = getattr(pair, figure)
    if value is None or isinstance(value, bool):
        return COLUMNS["converged"].show(value)
    return f"{value:.0%}" if figure == "same_pick" else f"{value:.2f}".replace("-", "−")


def _note(pair: Pair | AveragePair, groups: int) -> str:
    if isinstance(pair, Pair):
        note = pair.note
    else:
        lacking = pair.groups_correlated < groups
        note = f"Only {pair.groups_correlated} of {groups} groups have this correlation." if lacking else ""
    return note and f"{COLUMNS[pair.a].label} and {COLUMNS[pair.b].label}: {note}"


def _scatter(group: GroupAgreement, x: str, y: str) -> dict[str, Any]:
    return {
        "x": {"label": full_label(COLUMNS[x]), "decimals": COLUMNS[x].decimals},
        "y": {"label": full_label(COLUMNS[y]), "decimals": COLUMNS[y].decimals},
        "points": [
            {"name": row["name"], "x": row[x], "y": row[y]}
            for row in group.models
            if row[x] is not None and row[y] is not None
        ],
    }


urlpatterns = [path("agreement/", study, name="agreement")]
