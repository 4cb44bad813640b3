"""A dataset's Search tab, and the page of one search."""

from functools import partial
from itertools import repeat
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_POST

from evaluation.analyses.pages import AnalysisTab
from evaluation.datasets import deletion
from evaluation.models import Search
from evaluation.searches import service
from evaluation.searches.form import SearchForm
from evaluation.web.editing import delete_page
from jobs.models import Job
from registry.access import visible_part
from registry.models import Role

_TAB = AnalysisTab(
    "searches/list.html",
    "search-detail",
    SearchForm,
    service.options,
    service.start_search,
    service.searches_of,
)


@require_http_methods(["GET", "HEAD", "POST"])
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    """Posting runs a failed or cancelled search again."""
    search = _visible_search(request, pk, Role.VIEWER)
    if request.method == "POST":
        service.retry(search)
        return redirect("search-detail", pk)
    summary = service.summary(search)
    context = {
        "dataset": search.dataset,
        "search": search,
        "criterion": search.settings["criterion"].upper(),
        "summary": summary,
        "pending": search.job.state in Job.UNFINISHED,
    }
    if summary and summary["found"]:
        context |= _results(search, summary, request.GET.get("model", ""))
    if summary:
        context["chart"] = _chart(summary, context.get("shown", {}).get("moves", []))
    return render(request, "searches/search.html", context)


@require_POST
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    service.stop(_visible_search(request, pk))
    return redirect("search-detail", pk)


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    search = _visible_search(request, pk)
    return delete_page(
        request,
        "searches/delete.html",
        partial(deletion.delete_analysis, search),
        "the search",
        reverse("dataset-searches", args=[search.dataset_id]),
        dataset=search.dataset,
        search=search,
    )


def _visible_search(request: HttpRequest, pk: int, least: Role = Role.EDITOR) -> Search:
    return visible_part(request, Search.objects.select_related("job"), pk, least)


def _results(search: Search, summary: dict[str, Any], place: str) -> dict[str, Any]:
    """`place` says whose moves to show. The winner's are the default."""
    criterion, start = summary["criterion"], summary["start"]
    found = {
        str(number): model
        | {"place": number, "score": model[criterion], "gain": start[criterion] - model[criterion]}
        for number, model in enumerate(summary["found"], 1)
    }
    shown = found.get(place, found["1"])
    changed = [kc for kc in shown.get("final_kcs", ()) if kc["changed"]]
    names = service.step_names_of(search, changed) if changed and search.dataset.can_edit else repeat([])
    return {
        "found": found.values(),
        "winner": found["1"],
        "shown": shown,
        "changed_kcs": [
            kc | {"named": named, "more": len(kc["steps"]) - len(named)}
            for kc, named in zip(changed, names, strict=False)
        ],
        "unchanged_kcs": [kc for kc in shown.get("final_kcs", ()) if not kc["changed"]],
    }


def _chart(summary: dict[str, Any], moves: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The RMSE on unseen steps by move or, where the search has no such curve, its criterion."""
    sentences = dict(enumerate(["The starting model.", *(move["sentence"] for move in moves)]))
    if len(curve := summary["honest_gain"].get("curve", ())) > 1:
        start = curve[0]["rmse"]
        rows = [
            {
                "move": move,
                "sentence": sentences.get(move, "Not kept."),
                "score": point["rmse"],
                "gain": point["gain"],
            }
            | {"low": start - point["high"], "high": start - point["low"]}
            for move, point in enumerate(curve)
        ]
        return {"label": "RMSE on unseen steps", "decimals": 4, "kept": len(moves), "rows": rows}
    criterion = summary["criterion"]
    scores = [each[criterion] for each in (summary["start"], *moves)]
    rows = [
        {"move": move, "sentence": sentences[move], "score": score, "gain": scores[0] - score}
        for move, score in enumerate(scores)
    ]
    return {"label": criterion.upper(), "decimals": 2, "kept": None, "rows": rows} if moves else None


urlpatterns = [
    path("datasets/<int:pk>/searches/", _TAB.page, name="dataset-searches"),
    path("searches/<int:pk>/", detail, name="search-detail"),
    path("searches/<int:pk>/stop/", stop, name="search-stop"),
    path("searches/<int:pk>/delete/", delete, name="search-delete"),
]
