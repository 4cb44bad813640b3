"""What to cut, add and redesign, as ranked sentences. Each rests on a test that allows for the many KCs."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from studentmodels.data.small_groups import FEWEST_SHOWN
from studentmodels.practice.significance import at_least, stand_out
from studentmodels.runs.learning import IMPROVES, UNCLEAR, UNTESTED, WORSENS
from studentmodels.support.wording import counted, first_of, quoted

CUT, ADD, REDESIGN = ACTIONS = ("cut", "add", "redesign")
_NAMED_IN_A_NOTE = 5


def advise(kcs: pd.DataFrame, label: str) -> tuple[pd.DataFrame, list[str]]:
    """From `by_kc`'s table with names and the evidence of learning: the advice, indexed alike, and notes.

    Small groups get none, so that it is the same for every reader.
    """
    kcs = kcs[kcs["students"] >= FEWEST_SHOWN]
    if kcs.empty:
        note = f"Advice needs a KC that at least {FEWEST_SHOWN} students practised."
        return pd.DataFrame({"action": [], "kc": [], "text": []}, dtype=str), [note]
    kcs = kcs.assign(learning=kcs["learning"].where(kcs["repeaters"] >= FEWEST_SHOWN, UNCLEAR))
    short = _most_students(kcs, "short")
    improves, worsens, lags = _trends(kcs)
    redesign = short & (worsens | lags)
    # So little practice may show no learning, where the course's other KCs do.
    is_brief = (kcs["learning"] != WORSENS) & (
        2 * kcs["opportunities"] <= kcs["opportunities"][improves].median()
    )
    add = short & ~redesign & (improves | is_brief)
    cut = _most_students(kcs, "over_practised") & (kcs["over_practised"] >= FEWEST_SHOWN) & ~short

    advice = {}
    for action, chosen, size, word in (
        (CUT, cut, "after", _cut),
        (ADD, add, "short", _add),
        (REDESIGN, redesign, "short", _redesign),
    ):
        ranked = kcs[chosen].sort_values(size, ascending=False, kind="stable")
        for kc in ranked.itertuples():
            advice[kc.Index] = action, kc.kc, word(kc, label)
    table = pd.DataFrame(advice.values(), list(advice), ["action", "kc", "text"], dtype=str)
    return table, _undecided(kcs[short & ~add & ~redesign])


def _most_students(kcs: pd.DataFrame, column: str) -> pd.Series:
    return pd.Series(stand_out(at_least(kcs[column].to_numpy(), kcs["students"].to_numpy(), 0.5)), kcs.index)


def _trends(kcs: pd.DataFrame) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Where students improve, where they worsen, and where they gain less than on the typical KC."""
    slope = kcs["learning_slope"].where(kcs["repeaters"] >= FEWEST_SHOWN)
    error = kcs["learning_slope_se"].where(slope.notna())
    changes = pd.Series(stand_out(2 * ndtr(-np.abs(slope / error)).to_numpy()), kcs.index)
    improves, worsens = (changes & (kcs["learning"] == verdict) for verdict in (IMPROVES, WORSENS))
    if not improves.any():
        return improves, worsens, improves
    variance_of_median = np.pi / 2 * error.median() ** 2 / error.count()
    behind = stand_out(ndtr((slope - slope.median()) / np.sqrt(error**2 + variance_of_median)).to_numpy())
    return improves, worsens, (kcs["learning"] != IMPROVES) & behind


def _cut(kc: Any, label: str) -> str:
    needed = (
        f"has mastered it after {kc.to_mastery:,.0f}" if kc.to_mastery else "has mastered it from the start"
    )
    return (
        f"Cut practice on {quoted(kc.kc)}. By {label}’s estimate, {kc.after / kc.observations:.0%} of its "
        f"{counted(kc.observations, 'answer')} came after mastery, and "
        f"{kc.correct_after / kc.after:.0%} of those were right. "
        f"A typical student gets {_opportunities(kc.opportunities)} and {needed}."
    )


def _add(kc: Any, label: str) -> str:
    needed = ""
    if kc.projected and kc.to_mastery > kc.opportunities:
        needed = f", and would need about {kc.to_mastery:,.0f}"
    elif kc.projected and kc.to_mastery == kc.opportunities:
        needed = ", and would reach mastery only as they end"
    evidence = (
        "Students improve with practice."
        if kc.learning == IMPROVES
        else "Learning cannot be told here, but shows on KCs that get twice the practice or more."
    )
    return (
        f"Add practice on {quoted(kc.kc)}. {_stopped_short(kc, label)} A typical student gets "
        f"{_opportunities(kc.opportunities)}{needed}. {evidence}"
    )


def _redesign(kc: Any, label: str) -> str:
    evidence = (
        "Students do worse as they practise it."
        if kc.learning == WORSENS
        else "Practice shows no clear gain here, and clearly less than on the course’s typical KC."
    )
    return f"Redesign {quoted(kc.kc)}. {_stopped_short(kc, label)} {evidence}"


def _stopped_short(kc: Any, label: str) -> str:
    return (
        f"By {label}’s estimate, {kc.short / kc.students:.0%} of its {counted(kc.students, 'student')} "
        "stopped short of mastery."
    )


def _opportunities(count: float) -> str:
    return "1 opportunity" if count == 1 else f"{count:,.0f} opportunities"


def _undecided(kcs: pd.DataFrame) -> list[str]:
    if kcs.empty:
        return []
    names = kcs.sort_values("short", ascending=False, kind="stable")["kc"]
    cause = "has not been tested" if (kcs["learning"] == UNTESTED).any() else "cannot be told"
    return [
        f"Most students stopped short of mastery on {counted(len(kcs), 'KC')} where it {cause} whether more "
        f"practice would help: {first_of(list(map(quoted, names[:_NAMED_IN_A_NOTE])), len(names))}."
    ]
