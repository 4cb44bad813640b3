"""What a study shows, as plain sentences."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from studentmodels.elo.effects import Effect, Runs, best_elo, best_variant, choices, over_baseline
from studentmodels.elo.intervals import Interval, over_runs
from studentmodels.models.elo.tuning import ALPHAS, BETAS
from studentmodels.models.elo.variants import PLAINEST, Variant
from studentmodels.support.wording import first_of, quoted

SETTLED = 0.9
"""The correlation between two samples' difficulties from which they count as settled."""

_ASPECTS = {"domain": "the domain model", "time": "the use of response time", "skips": "skip handling"}
_MOST_NAMED = 5
_FEW_STUDENTS = 30
_CHANCE_AUC = 0.5


def sentences(
    aucs: Runs, found: Sequence[Effect], sizes: Sequence[int], stabilities: Runs, students: int
) -> list[str]:
    """The study's findings in words. `aucs` has only the variants that compete."""
    top, best, lead = best_variant(aucs), best_elo(aucs), over_baseline(aucs)
    if top is None or best is None or lead is None:
        return ["The scored answers all have one outcome, so there is no AUC to compare the variants by."]
    highest = over_runs(aucs[top])
    holder = "the baseline" if top.is_baseline else "the variant"
    said = [f"The highest AUC, {highest.mean:.4f}, is that of {holder} “{top.in_words}”."]
    if highest.low is None:
        said += [
            against_baseline(lead),
            gains_in_words({aspect: over_runs(runs) for aspect, runs in _gains(aucs, best).items()}),
            "One pass gives no intervals. The split protocol says which differences are real.",
        ]
    elif lead.gain.sign > 0 and _beats_chance(aucs):
        said += [against_baseline(lead), _largest_effect(aucs, best), _rivals(aucs, top), *_claims(found)]
    elif _beats_chance(aucs):
        # If skills are only noise, the domain model that learns least would seem to gain.
        said += [f"{against_baseline(lead)} So nothing here favours a domain model.", _rivals(aucs, top)]
        said += _claims([each for each in found if each.aspect != "domain"])
    else:
        said = [
            f"No variant predicts clearly better than chance: the highest AUC is {highest.mean:.4f}, "
            f"and guessing gives {_CHANCE_AUC}. So nothing here favours one choice over another."
        ]
    said.append(_settling(sizes, stabilities[top]))
    if students < _FEW_STUDENTS:
        said.append(f"With only {students} students, these findings may not hold for others.")
    return [sentence for sentence in said if sentence]


def against_baseline(lead: Effect) -> str:
    baseline, gain = "the item average, a baseline that knows nothing of students", lead.gain
    if gain.low is None:
        return f"Against {baseline}, the best Elo variant changes AUC by {gain.mean:+.4f}."
    verdict = {
        1: "The best Elo variant beats",
        0: "No Elo variant clearly beats",
        -1: "Every Elo variant loses to",
    }[gain.sign]
    change = "the change in AUC" if gain.sign > 0 else f"with the best, “{lead.variant.in_words}”, the change"
    return f"{verdict} {baseline}: {change} is {gain.mean:+.4f} ({gain.low:+.4f} to {gain.high:+.4f})."


def gains_in_words(gains: Mapping[str, Interval]) -> str:
    """The best Elo variant's gain from each aspect, with no claim that it is real. Empty if none varies."""
    if not gains:
        return ""
    largest_first = sorted(gains, key=lambda aspect: -(gains[aspect].mean or 0))
    listed = ", ".join(f"{gains[aspect].mean:.4f} for {_ASPECTS[aspect]}" for aspect in largest_first)
    return f"Over {_plainest_in_words(gains)}, the best Elo variant's gain in AUC is {listed}."


def optimism(found_models: Sequence[str], affected: Sequence[str]) -> list[str]:
    """`affected` names the student models that use one of the KC models that a search found."""
    if not affected:
        return []
    return [
        f"A search found {' and '.join(map(quoted, found_models))} by looking at these answers, so the "
        f"figures are optimistic for {' and '.join(affected)}. "
        "They take no rank, and the other findings leave them out."
    ]


def bounds_reached(variants: Sequence[Variant]) -> list[str]:
    if not variants:
        return []
    return [
        f"Tuning reached a bound of its grid (α from {ALPHAS[0]:g} to {ALPHAS[-1]:g}, β up to {BETAS[-1]:g}) "
        f"in at least one run, so rates beyond it may predict better, for {_named(variants)}."
    ]


def _beats_chance(aucs: Runs) -> bool:
    return any(over_runs(runs - _CHANCE_AUC, tests=len(aucs)).sign > 0 for runs in aucs.values())


def _gains(aucs: Runs, best: Variant) -> dict[str, NDArray[np.float64]]:
    """What the best choice gains over the plainest, so that a choice which only harms does not count."""
    return {
        aspect: aucs[best] - aucs[best.plainest_in(aspect)]
        for aspect in PLAINEST
        if choices(aucs, best, aspect)
    }


def _largest_effect(aucs: Runs, best: Variant) -> str:
    if not (gains := _gains(aucs, best)):
        return ""
    intervals = {
        aspect: over_runs(runs, tests=len(choices(aucs, best, aspect))) for aspect, runs in gains.items()
    }
    if not any(gain.sign > 0 for gain in intervals.values()):
        return f"No aspect clearly matters: no choice clearly gains over {_plainest_in_words(gains)}."
    first, *rest = sorted(intervals, key=lambda aspect: -(intervals[aspect].mean or 0))
    leads = intervals[first].sign > 0 and all(over_runs(gains[first] - gains[each]).sign > 0 for each in rest)
    verdict = f"{_ASPECTS[first].capitalize()} matters most." if leads else "No aspect clearly matters most."
    return f"{verdict} {gains_in_words(intervals)}"


def _plainest_in_words(aspects: Mapping[str, object]) -> str:
    words = {"domain": "the basic model", "time": "no time", "skips": "no skip handling"}
    return f"the plainest ({', '.join(words[aspect] for aspect in words if aspect in aspects)})"


def _rivals(aucs: Runs, best: Variant) -> str:
    close = [each for each in aucs if each != best and not over_runs(aucs[best] - aucs[each]).sign]
    close.sort(key=lambda each: -np.nanmean(aucs[each]))
    if not close:
        return "Every other ranked variant has a clearly lower AUC."
    return f"These cannot be told from the best variant: {_named(close)}."


def _named(variants: Sequence[Variant]) -> str:
    return first_of([f"“{each.in_words}”" for each in variants[:_MOST_NAMED]], len(variants))


def _claims(found: Sequence[Effect]) -> list[str]:
    claims = []
    for aspect, measure, subject, improved in (
        ("domain", "auc", "A finer domain model", "AUC over the basic one"),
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
        model = top.variant.time_in_words if aspect == "time" else top.variant.domain
        which = "" if aspect == "skips" else f"with its best model, {model}, "
        allowance = f", allowing for {len(relevant)} models" if len(relevant) > 1 else ""
        claim = f"{subject} {verb} {improved}: {which}the change is {top.gain.mean:+.4f} "
        claim += f"({top.gain.low:+.4f} to {top.gain.high:+.4f}{allowance})."
        cost = next(
            each.gain
            for each in found
            if (each.aspect, each.variant, each.measure) == (aspect, top.variant, "auc")
        )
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
