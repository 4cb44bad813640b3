"""What a study shows, as comparisons and as plain sentences. It compares by AUC, which suits all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.elo.intervals import Interval, over_runs
from studentmodels.elo.variants import Variant
from studentmodels.support.wording import first_of

SETTLED = 0.9
"""The correlation between two samples' difficulties from which they count as settled."""

_ASPECTS = {"domain": "the domain model", "time": "the use of response time", "skips": "skip handling"}
_MOST_NAMED = 5
_FEW_STUDENTS = 30
Runs = Mapping[Variant, NDArray[np.float64]]


@dataclass(frozen=True)
class Effect:
    """What one choice gains over the plainest, with the other two aspects as in the best variant."""

    aspect: str
    variant: Variant
    measure: str
    gain: Interval

    def as_row(self) -> dict[str, Any]:
        named = {"aspect": self.aspect, "measure": self.measure, **self.variant.as_row()}
        return named | self.gain.as_row("gain") | {"clear": self.gain.sign}


def best_variant(aucs: Runs) -> Variant | None:
    means = {variant: mean for variant, runs in aucs.items() if (mean := over_runs(runs).mean) is not None}
    return max(means, key=means.__getitem__, default=None)


def effects(aucs: Runs, stabilities: Runs, overlap: float) -> list[Effect]:
    """The intervals of one aspect hold together at 95% (Bonferroni). `stabilities` are by repeat and size."""
    if (best := best_variant(aucs)) is None:
        return []
    found = []
    for aspect in _ASPECTS:
        plainest, *others = _along(aucs, best, aspect)
        for each in others:
            found.append(
                Effect(aspect, each, "auc", over_runs(aucs[each] - aucs[plainest], tests=len(others)))
            )
            if (
                aspect == "time"
                and (known := ~np.isnan(gaps := stabilities[each] - stabilities[plainest])).any()
            ):
                means = gaps[:, known.all(axis=0)].mean(axis=1) if known.all(axis=0).any() else np.empty(0)
                found.append(
                    Effect(aspect, each, "stability", over_runs(means, overlap=overlap, tests=len(others)))
                )
    return found


def sentences(
    aucs: Runs, found: Sequence[Effect], sizes: Sequence[int], stabilities: Runs, students: int
) -> list[str]:
    if (best := best_variant(aucs)) is None:
        return ["The scored answers all have one outcome, so there is no AUC to compare the variants by."]
    said = [f"The highest AUC, {over_runs(aucs[best]).mean:.4f}, is that of the variant “{best.in_words}”."]
    said.append(_largest_effect(aucs, best))
    if over_runs(aucs[best]).low is None:
        said.append("One pass gives no intervals. The split protocol says which differences are real.")
    else:
        said += [_rivals(aucs, best), *_claims(found)]
    said.append(_settling(sizes, stabilities[best]))
    if students < _FEW_STUDENTS:
        said.append(f"With only {students} students, these findings may not hold for others.")
    return said


def _largest_effect(aucs: Runs, best: Variant) -> str:
    """By what the best choice gains over the plainest, so that a choice which only harms does not count."""
    gains = {
        aspect: aucs[best] - aucs[variants[0]]
        for aspect in _ASPECTS
        if len(variants := _along(aucs, best, aspect)) > 1
    }
    intervals = {
        aspect: over_runs(runs, tests=len(_along(aucs, best, aspect)) - 1) for aspect, runs in gains.items()
    }
    first, *rest = sorted(intervals, key=lambda aspect: -(intervals[aspect].mean or 0))
    gain = intervals[first]
    if not gain.mean or (gain.low is not None and not gain.sign):
        return "No aspect clearly matters most: the largest gain over the plainest choice could be chance."
    others = " and ".join(f"{intervals[aspect].mean:.4f} for {_ASPECTS[aspect]}" for aspect in rest)
    return (
        f"{_ASPECTS[first].capitalize()} matters most: the best choice gains {gain.mean:.4f} in AUC "
        f"over the plainest{', against ' if rest else ''}{others}."
    )


def _along(aucs: Runs, best: Variant, aspect: str) -> list[Variant]:
    return [each for each in aucs if each._replace(**{aspect: getattr(best, aspect)}) == best]


def _rivals(aucs: Runs, best: Variant) -> str:
    close = [each for each in aucs if each != best and not over_runs(aucs[best] - aucs[each]).sign]
    close.sort(key=lambda each: -np.nanmean(aucs[each]))
    if not close:
        return "Every other variant has a clearly lower AUC."
    named = first_of([f"“{each.in_words}”" for each in close[:_MOST_NAMED]], len(close))
    return f"These cannot be told from the best variant: {named}."


def _claims(found: Sequence[Effect]) -> list[str]:
    claims = []
    for aspect, measure, subject, improved in (
        ("time", "auc", "Response time", "AUC"),
        ("time", "stability", "Response time", "the stability of difficulties"),
        ("skips", "auc", "Skip handling", "AUC"),
    ):
        relevant = [each for each in found if (each.aspect, each.measure) == (aspect, measure)]
        if not relevant:
            continue
        top = max(relevant, key=lambda each: (each.gain.sign, each.gain.mean or 0))
        if top.gain.low is None:
            continue
        verb = {1: "improves", 0: "brings no clear gain in", -1: "lowers"}[top.gain.sign]
        which = f"with its best model, {top.variant.time}, " if aspect == "time" else ""
        allowance = ", allowing for three models" if aspect == "time" else ""
        claim = f"{subject} {verb} {improved}: {which}the change is {top.gain.mean:+.4f} "
        claim += f"({top.gain.low:+.4f} to {top.gain.high:+.4f}{allowance})."
        cost = next(each.gain for each in found if each.variant == top.variant and each.measure == "auc")
        if measure == "stability" and top.gain.sign > 0 and cost.sign < 0:
            claim += f" But that model changes AUC by {cost.mean:+.4f}."
        claims.append(claim)
    return claims


def _settling(sizes: Sequence[int], by_repeat: NDArray[np.float64]) -> str:
    means = [over_runs(each).mean for each in by_repeat.T]
    if not means or means[-1] is None:
        return "There are too few students, answers or items to tell how soon the difficulties settle."
    unsettled = [at for at, mean in enumerate(means) if mean is None or mean < SETTLED]
    if means[-1] < SETTLED:
        return (
            f"The best variant's difficulties have not settled: two samples of {sizes[-1]:,} answers, "
            f"the most that the data allows, correlate at {means[-1]:.2f}, short of {SETTLED}."
        )
    size = sizes[max(unsettled, default=-1) + 1]
    return f"The best variant's difficulties settle by {size:,} answers, where two samples reach {SETTLED}."
