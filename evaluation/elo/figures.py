"""An Elo study's summary, arranged for its page's tables and charts."""

from typing import Any

from django.utils.text import capfirst

from studentmodels.elo.findings import SETTLED
from studentmodels.elo.guessing import guessing_in_words
from studentmodels.elo.listing import ELO_LISTING, mark_of, order_rows
from studentmodels.elo.settings import rates_in_words
from studentmodels.elo.speed import speed_in_words
from studentmodels.models.elo.variants import BASELINE, DOMAINS, HIGH_STAKES, PLAINEST, TIME_MODELS, Variant
from studentmodels.ranking.leaderboard import Column, Row

_LABELS: dict[str, dict[Any, str]] = {
    "domain": {name: capfirst(name.replace("_", " ")) for name in DOMAINS},
    "time": {name: capfirst(name) for name in TIME_MODELS} | {"none": "No time", HIGH_STAKES: "High-stakes"},
    "skips": {False: "Ignored", True: "Handled"},
}
_METRICS = ("auc", "rmse", "rmse_ternary")


def in_words(row: Row) -> str:
    return capfirst(Variant.of(row).in_words)


def study_context(summary: dict[str, Any], ordering: str) -> dict[str, Any]:
    marks = {row["domain"]: mark_of(row) for row in summary["rows"]}
    marked = _LABELS | {
        "domain": {name: label + marks.get(name, "") for name, label in _LABELS["domain"].items()}
    }
    rows, best = order_rows(summary["rows"], ordering), _labelled(summary["rows"][0], marked)
    present = {
        aspect: [label for choice, label in labels.items() if any(row[aspect] == choice for row in rows)]
        for aspect, labels in marked.items()
    }
    varies = {aspect: len(labels) > 1 for aspect, labels in present.items()}
    variants = [
        {"variant": each["variant"], "label": in_words(each)} for each in summary["impact"]["variants"]
    ]
    other = next(each["variant"] for each in variants if each["variant"] != best["variant"])
    afm_rows = summary["beside_afm"]["rows"] if summary["beside_afm"] else []
    return {
        "summary": summary,
        "is_split": summary["settings"]["protocol"] == "split",
        "untimed_share": f"{100 * (summary['report']['share_of_correct_without_time'] or 0):.3g}%",
        "varies": varies,
        "rates": rates_in_words(summary["settings"]),
        "guessing": guessing_in_words(summary["settings"]),
        "speed": speed_in_words(summary["speed"]) if summary["speed"] else [],
        "has_high_stakes": any(row["time"] == HIGH_STAKES for row in rows),
        "has_skip_times": bool(summary["times"])
        and any(bar.get("skips") for bar in summary["times"]["histogram"]),
        "has_optimistic": any(row["optimistic"] for row in rows),
        "headings": [
            _heading(ELO_LISTING[field], ordering)
            for field in (*_LABELS, *_METRICS)
            if varies.get(field, True)
        ],
        "lines": [_line(row) for row in rows],
        "choices": [
            {"aspect": aspect, "label": ELO_LISTING[aspect].label, "options": labels, "best": best[aspect]}
            for aspect, labels in present.items()
        ],
        "axes": [("x", "Across", best["variant"]), ("y", "Up", other)],
        "families": list(dict.fromkeys(_branch_names(summary["tree"]))) if summary["tree"] else [],
        "beside_afm": [
            (
                _name_beside_afm(row),
                row["optimistic"],
                [_figure(row, "rmse"), _figure(row, "auc")],
            )
            for row in afm_rows
        ],
        "charts": {
            "labels": {aspect: list(labels.values()) for aspect, labels in marked.items()},
            "basic": marked["domain"][PLAINEST["domain"]],
            "gains": _gains(summary["effects"]),
            "metrics": {field: ELO_LISTING[field].label for field in _METRICS},
            "rows": [_labelled(row, marked) for row in summary["rows"]],
            "stability": [_labelled(row, marked) for row in summary["stability"]],
            "settled": SETTLED,
            **{name: summary[name] for name in ("times", "answers_per_student", "runs_of_skips")},
            "impact": summary["impact"] | {"variants": variants},
        },
    }


def _labelled(row: Row, labels: dict[str, dict[Any, str]]) -> Row:
    return row | {aspect: by_choice[row[aspect]] for aspect, by_choice in labels.items()}


def _gains(effects: list[Row]) -> list[Row]:
    """Those over a plainest choice. A stored study may have measured domain models against the baseline."""
    nouns = {"domain": "{} model", "time": "{} time", "skips": "Skip handling"}
    return [
        row | {"choice": nouns[row["aspect"]].format(_LABELS[row["aspect"]][row[row["aspect"]]])}
        for row in effects
        if row["measure"] == "auc" and row["gain"] is not None and not row["against"].startswith(BASELINE)
    ]


def _name_beside_afm(row: Row) -> str:
    if row["variant"] is None:
        return row["name"]
    return f"{'Baseline' if row['variant'].startswith(BASELINE) else 'Elo'}, {row['name']}"


def _heading(column: Column, ordering: str) -> dict[str, Any]:
    """Its link puts the best first, or reverses the present order."""
    direction = {column.field: "ascending", f"-{column.field}": "descending"}.get(ordering)
    descends = direction == "ascending" if direction else column.best > 0
    return {"column": column, "direction": direction, "ordering": f"{'-' * descends}{column.field}"}


def _line(row: Row) -> Row:
    figures = {metric: _figure(row, metric) for metric in _METRICS}
    if row["auc_gap"] == 0:
        figures["auc"]["mark"] = "best"
    elif row["told_apart"] is False:
        figures["auc"]["mark"] = "close"
    return _labelled(row, _LABELS) | {
        "group": _LABELS["time"].get(row["group"]),
        "figures": list(figures.values()),
    }


def _figure(row: Row, metric: str) -> dict[str, str]:
    show, low, high = ELO_LISTING[metric].show, row[f"{metric}_low"], row[f"{metric}_high"]
    return {"text": show(row[metric]), "interval": "" if low is None else f"{show(low)} to {show(high)}"}


def _branch_names(node: dict[str, Any]) -> list[str]:
    return [name for child in node["children"] for name in (child["name"], *_branch_names(child))]
