"""Whether a lead is real: each model's RMSE against the best earned one of its group, scheme by scheme."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from studentmodels.fitting.schemes import SCHEMES
from studentmodels.fitting.scoring import UnitErrors
from studentmodels.ranking.earned import has_interval, is_earned
from studentmodels.ranking.leaderboard import LEAD_FIELDS, Row
from studentmodels.ranking.uncertainty import SIGNIFICANCE, Difference, holm, paired_differences

_MODELS_AT_ONCE = 32

ErrorsOf = Callable[[str, str], UnitErrors | None]
"""Given a contender's key and a scheme, it gives that fit's held-out errors."""


class GapToBest(NamedTuple):
    rival: str
    """The key of the model that was then the best."""
    difference: Difference | None


@dataclass(eq=False)
class Contender:
    key: str
    """Names one fit and is never reused, so a stored comparison with it cannot go out of date."""
    row: Row
    comparisons: dict[str, GapToBest] = field(default_factory=dict)
    """By scheme."""


def compare_with_best(
    contenders: Sequence[Contender], errors_of: ErrorsOf, schemes: Collection[str] = SCHEMES
) -> list[Contender]:
    """Compares each contender with its group's best, unless that is done. Returns those that changed."""
    changed = []
    for group in _groups(contenders):
        best = dict(_best_by_scheme(group, schemes))
        stale = [each for each in group if any(_is_stale(each, *pair) for pair in best.items())]
        for first in range(0, len(stale), _MODELS_AT_ONCE):
            _compare(stale[first : first + _MODELS_AT_ONCE], best, errors_of)
        changed += stale
    return changed


def rows_with_leads(contenders: Sequence[Contender], schemes: Collection[str] = SCHEMES) -> list[Row]:
    """The rows with `LEAD_FIELDS` added. Call `compare_with_best` first.

    Holm's correction is applied within each group and scheme.
    """
    rows = {each: each.row | dict.fromkeys(LEAD_FIELDS) for each in contenders}
    for group in _groups(contenders):
        for scheme, best in _best_by_scheme(group, schemes):
            gaps = {
                each: difference
                for each in group
                if has_interval(each.row, f"rmse_{scheme}")
                and (difference := each.comparisons[scheme].difference)
            }
            others = [each for each in gaps if each is not best and is_earned(each.row, f"rmse_{scheme}")]
            adjusted = dict(zip(others, holm([gaps[each].p_value for each in others]), strict=True))
            if not others:  # With no earned rival, there is no lead to speak of.
                gaps.pop(best, None)
            for each, gap in gaps.items():
                rows[each] |= _lead_fields(scheme, gap, 1.0 if each is best else adjusted.get(each))
    return list(rows.values())


def _lead_fields(scheme: str, gap: Difference, adjusted_p: float | None) -> dict[str, Any]:
    return {
        f"gap_{scheme}": gap.estimate,
        f"gap_low_{scheme}": gap.low,
        f"gap_high_{scheme}": gap.high,
        f"holm_p_{scheme}": adjusted_p,
        f"told_apart_{scheme}": None if adjusted_p is None else adjusted_p <= SIGNIFICANCE,
    }


def _groups(contenders: Sequence[Contender]) -> list[list[Contender]]:
    groups = defaultdict(list)
    for each in contenders:
        if not each.row["one_outcome"]:
            groups[each.row["fingerprint"], each.row["seed"]].append(each)
    return list(groups.values())


def _best_by_scheme(group: list[Contender], schemes: Collection[str]) -> Iterator[tuple[str, Contender]]:
    """The best earned contender under each scheme in which it has a rival."""
    for scheme in schemes:
        figure = f"rmse_{scheme}"
        scored = [each for each in group if has_interval(each.row, figure)]
        earned = [(each.row[figure], each.key, each) for each in scored if is_earned(each.row, figure)]
        if earned and len(scored) > 1:
            yield scheme, min(earned)[-1]


def _is_stale(contender: Contender, scheme: str, best: Contender) -> bool:
    known = contender.comparisons.get(scheme)
    return has_interval(contender.row, f"rmse_{scheme}") and (known is None or known.rival != best.key)


def _compare(batch: list[Contender], best: dict[str, Contender], errors_of: ErrorsOf) -> None:
    for scheme, leader in best.items():
        if due := [each for each in batch if _is_stale(each, scheme, leader)]:
            baseline = errors_of(leader.key, scheme)
            assert baseline, "A fit with a figure has the errors behind it."
            known = {each: errors.squared_errors for each in due if (errors := errors_of(each.key, scheme))}
            differences = paired_differences([*known.values()], *baseline, seed=leader.row["seed"])
            by_contender = dict(zip(known, differences, strict=True))
            for each in due:
                each.comparisons[scheme] = GapToBest(leader.key, by_contender.get(each))
