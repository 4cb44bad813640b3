"""How much practice came before and after mastery, by history and by KC."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit

from studentmodels.data.small_groups import FEWEST_SHOWN
from studentmodels.practice.histories import NEVER, Histories

LONGEST_SECONDS = 600
"""A step counts for no more, so that a tutor left open overnight cannot decide a share of time."""
FEWEST_SPARE = 3
"""The opportunities after mastery from which a student counts as over-practised."""
MOST_PROJECTED = 100
_SUREST = 0.999  # BKT's certainty has a logit in the hundreds, which would swamp a mean gain.


def by_history(histories: Histories, threshold: float) -> pd.DataFrame:
    """`to_mastery` is the opportunities before the estimate first reached the threshold, or infinite."""
    mastered, seconds = histories.estimate >= threshold, histories.seconds.clip(0, LONGEST_SECONDS)
    is_timed, first = ~np.isnan(seconds), histories.first(mastered)
    short = histories.latest < threshold
    after = histories.total(mastered)
    return pd.DataFrame(
        {
            "student": histories.student,
            "kc": histories.kc,
            "opportunities": histories.lengths,
            "correct": histories.total(histories.correct),
            "first_estimate": histories.estimate[histories.starts],
            "mastery": histories.latest,
            "to_mastery": np.select([first < NEVER, short], [first - 1, np.inf], histories.lengths),
            "after": after,
            "correct_after": histories.total(histories.correct & mastered),
            "short": short,
            "over_practised": (after >= FEWEST_SPARE) & (2 * after > histories.lengths),
            "seconds": histories.total(np.nan_to_num(seconds)),
            "seconds_after": histories.total(np.nan_to_num(seconds) * mastered),
            "timed_before": histories.total(is_timed & ~mastered) > 0,
            "timed_after": histories.total(is_timed & mastered) > 0,
        }
    )


def by_kc(practice: pd.DataFrame, threshold: float, improves: NDArray[np.bool_], lag: int) -> pd.DataFrame:
    """From `by_history`'s table, indexed by the position of each KC that was practised.

    `lag` is the answers that a history's last estimate has not seen.
    """
    groups = practice.groupby("kc")
    times = ["seconds", "seconds_after", "timed_before", "timed_after"]
    kcs = groups[["after", "correct_after", "short", "over_practised", *times]].sum()
    kcs["students"], kcs["observations"] = groups.size(), groups["opportunities"].sum()
    kcs["repeaters"] = (practice["opportunities"] > 1).groupby(practice["kc"]).sum()
    kcs["opportunities"] = _typical(practice["opportunities"], practice["kc"])
    observed = _typical(practice["to_mastery"], practice["kc"])
    projected = _typical(_projected(practice, threshold, lag), practice["kc"])
    can_project = improves[kcs.index] & (kcs["repeaters"] >= FEWEST_SHOWN) & (projected <= MOST_PROJECTED)
    kcs["projected"] = can_project & (projected < observed)
    kcs["to_mastery"] = observed.mask(kcs["projected"], projected)
    return kcs


def _typical(values: pd.Series, kc: pd.Series) -> pd.Series:
    """The lower median, which is a whole number, and finite if half of the values are."""
    return values.groupby(kc).quantile(0.5, interpolation="lower")


def _projected(practice: pd.DataFrame, threshold: float, lag: int) -> pd.Series:
    """`to_mastery`, had those who never reached it gone on at the KC's mean gain in log-odds."""
    first, last = (logit(practice[name].clip(1 - _SUREST, _SUREST)) for name in ("first_estimate", "mastery"))
    seen, kc = practice["opportunities"] - lag, practice["kc"]
    gain = (last - first).groupby(kc).transform("sum") / seen.groupby(kc).transform("sum")
    more = np.ceil((logit(threshold) - last) / gain.where(gain > 0)).clip(lower=1)
    return practice["to_mastery"].mask(np.isinf(practice["to_mastery"]), seen + more).fillna(np.inf)
