from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from evaluation.agreement import service
from evaluation.models import Run
from evaluation.runs.choosing import statistical_model_in, switcher
from evaluation.templatetags.figures import full_label
from registry.models import Dataset, Role
from studentmodels import InputError
from studentmodels.models import STUDENT_MODELS
from studentmodels.ranking.agreement import (
    CRITERIA,
    FEWEST_MODELS,
    METRICS,
    TOO_FEW_OBSERVATIONS,
    GroupAgreement,
    Pair,
)
from studentmodels.ranking.agreement_averages import AveragePair
from studentmodels.ranking.leaderboard import COLUMNS, RMSE_FIELDS
from studentmodels.support.wording import counted

_GROUPS_PER_PAGE = 50
_SHADES = 4
_MATRICES = {
    "spearman": "Spearman correlation",
    "pearson": "Pearson correlation",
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
    kind = statistical_model_in(request.GET)
    try:
        found = service.study(request.user, kind)
    except InputError as error:
        return render(request, "pages/statistical_model_refused.html", {"problem": error}, status=400)
    with_aic = [name for name, each in STUDENT_MODELS.items() if each.traits.likelihood]
    runs = Run.objects.filter(
        dataset__in=Dataset.objects.visible_to(request.user, Role.PUBLIC), statistical_model__in=with_aic
    )
    context: dict[str, Any] = switcher(runs, kind) | {
        "study": found,
        "fewest_models": FEWEST_MODELS,
        "too_few_observations": TOO_FEW_OBSERVATIONS,
    }
    if found.groups:
        chosen = next((group for group in found.groups if group.key == request.GET.get("group")), None)
        plotted = chosen or max(found.groups, key=lambda group: len(group.agreement.models))
        x, y = _metric(request, "x", "aic"), _metric(request, "y", "rmse_student")
        pairs = chosen.agreement.pairs if chosen else found.average
        page = Paginator(found.groups, _GROUPS_PER_PAGE).get_page(request.GET.get("page"))
        context |= {
            "finding": _finding(found),
            "chosen": chosen,
            "plotted": plotted,
            "x": x,
            "y": y,
            "plotted_pair": next((p for p in plotted.agreement.pairs if {p.a, p.b} == {x, y}), None),
            "scatter": _scatter(plotted.agreement, x, y),
            "metrics": [COLUMNS[metric] for metric in METRICS],
            "schemes": [COLUMNS[metric] for metric in RMSE_FIELDS],
            "correlations": _correlations(found),
            "matches": [(COLUMNS[each.rmse].label, each) for each in found.pick_matches],
            "matrices": {title: _matrix(pairs, figure) for figure, title in _MATRICES.items()},
            "notes": list(dict.fromkeys(filter(None, (_note(pair, len(found.groups)) for pair in pairs)))),
            "page": page,
            "group_lines": [(group, _criterion_lines(group.agreement)) for group in page],
        }
    return render(request, "pages/agreement.html", context)


def _metric(request: HttpRequest, axis: str, default: str) -> str:
    return metric if (metric := request.GET.get(axis, "")) in METRICS else default


def _finding(found: service.Study) -> str:
    """Judged on the Spearman correlations as the page rounds them."""
    leads = []
    for rmse in RMSE_FIELDS:
        aic, bic = (found.pair(criterion, rmse).spearman for criterion in CRITERIA)
        if aic is not None and bic is not None:
            leads.append(round(aic, 2) - round(bic, 2))
    if not leads:
        return "These models cannot show which criterion follows cross-validation"
    if not any(leads):
        return "AIC and BIC follow cross-validation equally closely"
    for_aic, for_bic = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    if for_aic == for_bic:
        return "Whether AIC or BIC follows cross-validation more closely depends on the scheme"
    closer, other = ("AIC", "BIC") if for_aic > for_bic else ("BIC", "AIC")
    schemes = f"{max(for_aic, for_bic)} of {counted(len(leads), 'scheme')}"
    return f"{closer} follows cross-validation more closely than {other} in {schemes}"


def _correlations(found: service.Study) -> list[tuple[str, list[str]]]:
    """For each scheme: AIC's and BIC's Spearman correlations with its RMSE, then their Pearson ones."""
    return [
        (
            COLUMNS[rmse].label,
            [
                _show(found.pair(criterion, rmse), figure)
                for figure in ("spearman", "pearson")
                for criterion in CRITERIA
            ],
        )
        for rmse in RMSE_FIELDS
    ]


def _criterion_lines(group: GroupAgreement) -> list[dict[str, Any]]:
    return [
        {
            "label": COLUMNS[criterion].label,
            "pick": pick,
            "schemes": [
                (_show(group.pair(criterion, rmse), "spearman"), rmse in pick.also_best)
                for rmse in RMSE_FIELDS
            ],
        }
        for criterion, pick in group.picks.items()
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
