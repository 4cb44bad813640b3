from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods

from evaluation.boards import service as boards
from evaluation.comparisons import service
from evaluation.runs.choosing import statistical_model_in, switcher
from evaluation.texts.service import with_step_texts
from evaluation.web.forms import errors_as_messages
from registry.access import visible_dataset
from registry.models import Role
from studentmodels import InputError
from studentmodels.comparison.kcs import Match
from studentmodels.comparison.pair import MIN_STUDENTS, Comparison
from studentmodels.comparison.verdict import FigureDifference
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.ranking.leaderboard import COLUMNS, EVERY_RMSE

_MATCHES_A_PAGE = 15
_KCS_A_SIDE = 8
_STEPS = 15
_HALF_WIDTH = 46  # Percent of a forest plot, which leaves room for the marks at its ends.


class PairForm(forms.Form):
    a = forms.IntegerField(required=False)
    b = forms.IntegerField(required=False)


@dataclass(frozen=True)
class Line:
    """A row of the table of differences. `reach` is the difference at either end of the forest plot."""

    found: FigureDifference
    reach: float

    @property
    def label(self) -> str:
        return COLUMNS[self.found.field].label

    @property
    def texts(self) -> dict[str, str]:
        column, found = COLUMNS[self.found.field], self.found
        decimals = 5 if found.field.startswith("rmse_") else column.decimals
        signed = {"difference": found.difference, "low": found.low, "high": found.high}
        texts = {"a": column.show(found.a), "b": column.show(found.b)} | {
            name: "–" if value is None else f"{value:+z,.{decimals}f}" for name, value in signed.items()
        }
        return {name: text.replace("-", "−") for name, text in texts.items()}

    @property
    def places(self) -> dict[str, str]:
        values = {"point": self.found.difference, "low": self.found.low, "high": self.found.high}
        return {
            name: f"{50 + _HALF_WIDTH * value / self.reach:.2f}%"
            for name, value in values.items()
            if value is not None and self.found.comparable
        }


@require_http_methods(["GET", "HEAD", "POST"])
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    """Posting to a comparison's address starts its refit, or retries it."""
    dataset = visible_dataset(request, pk, Role.VIEWER)
    chosen = PairForm(request.GET)
    if not chosen.is_valid():
        raise Http404
    kind = statistical_model_in(request.GET)
    board = boards.leaderboard(dataset, statistical_model=kind)
    context: dict[str, Any] = {
        "dataset": dataset,
        "ranked": board.kc_models,
        "chosen": chosen.cleaned_data,
    } | switcher(dataset.runs.exclude(kc_model=None), kind)
    try:
        pair = service.find_pair(dataset, **chosen.cleaned_data, statistical_model=kind)
    except InputError as error:
        context |= {"problem": str(error), "pending": board.pending}
        return render(request, "pages/compare.html", context)
    context |= {"pair": pair, "chosen": {"a": pair.a.pk, "b": pair.b.pk}}
    if request.method == "POST":
        with errors_as_messages(request):
            service.start_refit(pair)
        return redirect(f"{request.path}?a={pair.a.pk}&b={pair.b.pk}{context['and_kind']}")
    if pair.status == "ready":
        comparison = service.comparison_of(pair)
        context |= _figures(comparison) | _mapping(comparison, request.GET) | _curves(comparison, request.GET)
        context["steps"] = with_step_texts(dataset, context["steps"])
    return render(request, "pages/compare.html", context | {"pending": pair.status == "refitting"})


def _figures(comparison: Comparison) -> dict[str, Any]:
    traits, differences = comparison.a.student_model.traits, comparison.differences
    allowed = [f"rmse_{name}" for name, scheme in SCHEMES.items() if scheme.allows(traits)]
    rmses = [each for field, each in differences.items() if field in allowed]
    others = [
        each for field, each in differences.items() if field not in EVERY_RMSE and each.difference is not None
    ]
    ends = [end for each in rmses if each.comparable for end in (each.difference, each.low, each.high)]
    reach = max((abs(end or 0) for end in ends), default=0) or 1e-5
    steps = comparison.steps(_STEPS)
    rates = ["observed", "predicted_a", "predicted_b", "difference"]
    steps[rates] *= 100
    return {
        "verdict": comparison.verdict,
        "criteria": [Line(each, reach) for each in others],
        "rmses": [Line(each, reach) for each in rmses],
        "steps": steps.to_dict("records"),
        "min_students": MIN_STUDENTS if steps["students"].min() >= MIN_STUDENTS else None,
    }


def _mapping(comparison: Comparison, query: QueryDict) -> dict[str, Any]:
    search, relation = query.get("search", "").strip(), query.get("relation", "")
    page = Paginator(comparison.mapping.find(search, relation), _MATCHES_A_PAGE).get_page(query.get("page"))
    return {
        "search": search,
        "relation": relation,
        "relations": {name: count for name, count in comparison.mapping.counts.items() if count},
        "page": page,
        "matches": [(match.relation, _sides(match, search.casefold())) for match in page],
    }


def _sides(match: Match, search: str) -> list[dict[str, Any]]:
    """A match can hold thousands of KCs, so those searched for come first."""
    return [
        {
            "side": side,
            "kcs": sorted(kcs.items(), key=lambda kc: search not in kc[0].casefold())[:_KCS_A_SIDE],
            "more": max(len(kcs) - _KCS_A_SIDE, 0),
        }
        for side, kcs in (("a", match.a), ("b", match.b))
    ]


def _curves(comparison: Comparison, query: QueryDict) -> dict[str, Any]:
    """Without a chosen KC, the largest change is shown."""
    kc, side = query.get("kc", ""), query.get("side", "a")
    curves = {"overall": comparison.curves().as_dict()}
    if not comparison.mapping.matches:
        return {"curves": curves, "kc_problem": "No KC has enough students to be shown."}
    if not kc:
        first = comparison.mapping.matches[0]
        side = "b" if first.b and (first.relation == "merged" or not first.a) else "a"
        kc = next(iter(getattr(first, side)))
    try:
        chosen = comparison.curves(kc, side)
    except InputError as error:
        return {"curves": curves, "kc_problem": str(error)}
    return {
        "curves": curves | {"chosen": chosen.as_dict()},
        "kc": kc,
        "side": side,
        "counterparts": len(chosen.counterparts),
        "counterparts_drawn": len(chosen.b if side == "a" else chosen.a),
    }


urlpatterns = [path("datasets/<int:pk>/compare/", compare, name="dataset-compare")]
