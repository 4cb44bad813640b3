"""What each choice gains over the plainest, and Elo over the baseline. AUC suits all, so it decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.elo.intervals import Interval, over_runs
from studentmodels.models.elo.variants import PLAINEST, Variant

Runs = Mapping[Variant, NDArray[np.float64]]


@dataclass(frozen=True)
class Effect:
    aspect: str
    variant: Variant
    against: Variant
    measure: str
    gain: Interval

    def as_row(self) -> dict[str, Any]:
        named = {"aspect": self.aspect, "measure": self.measure, **self.variant.as_row()}
        return named | {"against": self.against.name} | self.gain.as_row("gain") | {"clear": self.gain.sign}


def best_variant(aucs: Runs) -> Variant | None:
    means = {variant: mean for variant, runs in aucs.items() if (mean := over_runs(runs).mean) is not None}
    return max(means, key=means.__getitem__, default=None)


def best_elo(aucs: Runs) -> Variant | None:
    return best_variant({each: runs for each, runs in aucs.items() if not each.is_baseline})


def over_baseline(aucs: Runs) -> Effect | None:
    """The best Elo variant against the best of the item average's."""
    best = best_elo(aucs)
    baseline = best_variant({each: runs for each, runs in aucs.items() if each.is_baseline})
    if best is None or baseline is None:
        return None
    return Effect("baseline", best, baseline, "auc", over_runs(aucs[best] - aucs[baseline]))


def choices(aucs: Runs, best: Variant, aspect: str) -> list[Variant]:
    """The Elo variants that depart from the plainest in `aspect`, and are otherwise as `best`."""
    plainest = best.plainest_in(aspect)
    return [
        each
        for each in aucs
        if each != plainest and each.plainest_in(aspect) == plainest and not each.is_baseline
    ]


def effects(aucs: Runs, stabilities: Runs, overlap: float) -> list[Effect]:
    """The gain from each choice, with Bonferroni's correction within each aspect.

    `stabilities` are indexed by repeat and sample size.
    """
    if (best := best_elo(aucs)) is None:
        return []
    found = []
    for aspect in PLAINEST:
        plainest, others = best.plainest_in(aspect), choices(aucs, best, aspect)
        for each in others:
            gain = over_runs(aucs[each] - aucs[plainest], tests=len(others))
            found.append(Effect(aspect, each, plainest, "auc", gain))
            if (
                aspect == "time"
                and (known := ~np.isnan(gaps := stabilities[each] - stabilities[plainest])).any()
            ):
                means = gaps[:, known.all(axis=0)].mean(axis=1) if known.all(axis=0).any() else np.empty(0)
                gain = over_runs(means, overlap=overlap, tests=len(others))
                found.append(Effect(aspect, each, plainest, "stability", gain))
    return found
