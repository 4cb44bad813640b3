"""Summaries that earlier releases stored."""

from typing import Any

from studentmodels.elo.effects import Effect
from studentmodels.elo.findings import against_baseline, gains_in_words
from studentmodels.elo.intervals import Interval
from studentmodels.models.elo.passes import ALPHA, BETA
from studentmodels.models.elo.variants import BASELINE, PLAINEST, Variant
from studentmodels.ranking.leaderboard import Row


def up_to_date(summary: dict[str, Any]) -> dict[str, Any]:
    """Upgrades an old summary: adds missing keys, and drops any claim that rested on the item average."""
    summary = summary if "baseline" in summary else _with_baseline(summary)
    added = dict.fromkeys(("answers_per_student", "runs_of_skips", "speed"))
    return added | summary | {"settings": {"answer_options": None} | summary["settings"]}


def _with_baseline(summary: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 took the item average for the plainest domain model."""
    rows = {Variant.of(row): row for row in summary["rows"]}
    lead, said, afm = _over_baseline(rows), summary["findings"], summary["beside_afm"]
    if lead and _named_an_aspect(summary):
        said = [said[0], against_baseline(lead), gains_in_words(_gains(rows, lead.variant)), *said[2:]]
    rates = {"alpha": None, "beta": None} if summary["settings"]["tune"] else {"alpha": ALPHA, "beta": BETA}
    if afm:
        covers_all = afm["answers"] == summary["report"]["answers"]
        afm = afm | {"students": summary["report"]["students"] if covers_all else None}
    return summary | {
        "settings": summary["settings"] | rates,
        "rows": [
            row | {"baseline": variant.is_baseline, "optimistic": False, "runs_at_bound": None}
            for variant, row in rows.items()
        ],
        "beside_afm": afm and afm | {"rows": [row | {"optimistic": False} for row in afm["rows"]]},
        "baseline": lead and lead.as_row(),
        "effects": [row | {"against": _measured_against(row).name} for row in summary["effects"]],
        "findings": [sentence for sentence in said if sentence],
    }


def _named_an_aspect(summary: dict[str, Any]) -> bool:
    """Whether the second finding says that an aspect matters most, by the rule that wrote it."""
    best = summary["rows"][0]["variant"]
    own = [row for row in summary["effects"] if (row["variant"], row["measure"]) == (best, "auc")]
    top = max(own, key=lambda row: row["gain"] or 0, default=None)
    return bool(top and top["gain"] and (top["gain_low"] is None or top["clear"]))


def _over_baseline(rows: dict[Variant, Row]) -> Effect | None:
    """`rows` are in order of AUC, and each has its paired difference from the first."""
    best = next(each for each in rows if not each.is_baseline)
    baseline = next(each for each in rows if each.is_baseline)
    if rows[best]["auc"] is None:
        return None
    if next(iter(rows)) == baseline:
        gain = Interval.from_row(rows[best], "auc_gap")
    else:
        gaps = (rows[baseline][f"auc_gap{end}"] for end in ("", "_high", "_low"))
        gain = Interval(*(gap and -gap for gap in gaps))
    return Effect("baseline", best, baseline, "auc", gain)


def _gains(rows: dict[Variant, Row], best: Variant) -> dict[str, Interval]:
    return {
        aspect: Interval(rows[best]["auc"] - rows[best.plainest_in(aspect)]["auc"])
        for aspect in PLAINEST
        if any(not each.is_baseline and each != each.plainest_in(aspect) for each in rows)
    }


def _measured_against(effect: Row) -> Variant:
    variant = Variant.of(effect)
    return (
        variant._replace(domain=BASELINE)
        if effect["aspect"] == "domain"
        else variant.plainest_in(effect["aspect"])
    )
