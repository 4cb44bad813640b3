"""What a search adds to the page of any analysis."""

from itertools import repeat
from typing import Any

from django.http import HttpRequest

from evaluation.models import Analysis
from evaluation.searches import results


def results_context(request: HttpRequest, search: Analysis, summary: dict[str, Any]) -> dict[str, Any]:
    context = _results(search, summary, request.GET.get("model", "")) if summary["found"] else {}
    chart = _chart(summary, context.get("shown", {}).get("moves", []))
    return context | {"criterion": summary["criterion"].upper(), "chart": chart}


def _results(search: Analysis, summary: dict[str, Any], place: str) -> dict[str, Any]:
    """`place` says whose moves to show. The winner's are the default."""
    criterion, start = summary["criterion"], summary["start"]
    found = {
        str(number): model
        | {"place": number, "score": model[criterion], "gain": start[criterion] - model[criterion]}
        for number, model in enumerate(summary["found"], 1)
    }
    shown = found.get(place, found["1"])
    changed = [kc for kc in shown.get("final_kcs", ()) if kc["changed"]]
    names = results.step_names_of(search, changed) if changed and search.dataset.can_edit else repeat([])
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
