"""A model's curves. All are summed at once, and each becomes objects only when it is asked for."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.curves.categories import CATEGORIES, Thresholds, categories, misfits
from studentmodels.curves.entries import entries_of, kc_position
from studentmodels.curves.points import Point, Sums
from studentmodels.curves.withholding import has_few_repeaters, shown_entries
from studentmodels.errors import InputError
from studentmodels.fitting.contract import Table
from studentmodels.runs.full_fit import FullFit
from studentmodels.runs.learning import IMPROVES, UNCLEAR, WORSENS, learning_evidence, untested
from studentmodels.runs.values import WITHHELD, examined
from studentmodels.support.wording import quoted

ORDERINGS = ("name", "misfit", "category", "observations", "error_rate", "slope")
MOST_LATE_POINTS = 20_000
_LATE_POINTS_ONCE_THINNED = 4000


@dataclass(frozen=True)
class Group:
    name: str
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Curve:
    """One learning curve. In the overall curve, the KC, verdict, category, slope and misfit are None."""

    kc: str | None
    learning: str | None
    """One of `learning.VERDICTS`, or `withheld`."""
    learning_slope: float | None
    learning_slope_se: float | None
    category: str | None
    """DataShop's category, which treats AFM's `slope` as evidence of learning."""
    slope: float | None
    slope_status: str | None
    """One of `values.STATUSES`. A slope that is infinite, not unique or withheld is None."""
    misfit: float | None
    measure: str
    points: tuple[Point, ...]
    groups: tuple[Group, ...]
    """With a split, the curve of each condition, class or school."""
    observations: int
    stride: int
    """After the first 500 opportunities, only its multiples have points. It is 1 unless a curve is huge."""

    def as_dict(self) -> dict[str, Any]:
        groups = [{"name": group.name, "points": _as_dicts(group.points)} for group in self.groups]
        return vars(self) | {
            "points": _as_dicts(self.points),
            "groups": groups,
        }


class CurveSet:
    """All the curves of one fit. Categories and misfits always describe all students' error rate.

    Predictions and misfits are the fit's own. Slopes, and so categories, are always AFM's.
    `learning` spares the fit behind the `learning_evidence`.

    Nothing is given that rests on fewer than `fewest_students`, and the overall curve pools only the rest.
    """

    def __init__(
        self,
        fitted: FullFit,
        *,
        measure: str = "error_rate",
        max_opportunity: int | None = None,
        split: str | None = None,
        student: str | None = None,
        thresholds: Thresholds | None = None,
        fewest_students: int = 1,
        learning: Table | None = None,
    ) -> None:
        self._names, self._measure = fitted.kc_model.kcs, measure
        of_afm = examined(fitted.afm, thorough=False)[0]["kcs"]
        self._statuses = of_afm["slope_status"]
        count, thresholds = len(self._names), thresholds or Thresholds()
        self._learning = dict(learning or learning_evidence(fitted.design))
        if fewest_students > 1:
            thresholds = replace(thresholds, min_students=max(thresholds.min_students, fewest_students))
            thin = has_few_repeaters(fitted, fewest_students)
            self._statuses = np.where(thin, WITHHELD, self._statuses)
            for name, column in self._learning.items():
                self._learning[name] = np.where(thin, WITHHELD if name == "learning" else np.nan, column)
        degenerate = [self._statuses == "+infinite", np.isin(self._statuses, ["not unique", WITHHELD])]
        self._slopes = np.select(degenerate, [np.inf, np.nan], of_afm["slope"])
        everyone = entries_of(fitted, max_opportunity)
        errors = Sums(everyone, everyone.kc, count)
        self._categories = categories(errors, self._slopes, thresholds)
        self._misfits = misfits(errors, thresholds)

        chosen = everyone.of_student(student)
        entries, values, _ = shown_entries(chosen, measure, fewest_students)
        is_same = entries is everyone and values is None
        self._by_kc = errors if is_same else Sums(entries, entries.kc, count, values)
        self._overall = Sums.across_kcs(entries, np.zeros_like(entries.kc), 1, values)
        self._observations = np.bincount(entries.kc, minlength=count)
        self._error_rates = np.bincount(entries.kc, entries.errors(), count) / np.maximum(
            self._observations, 1
        )
        self.nbytes = self._by_kc.nbytes + self._overall.nbytes + 100 * count

        self._groups: list[str] = []
        if split:
            self._groups, group = chosen.groups(split)
            entries, values, kept = shown_entries(chosen, measure, fewest_students, group)
            group, width = group[kept], len(self._groups)
            # Only the pairs of KC and group that occur get a series.
            self._pairs, pair = np.unique(entries.kc.astype(np.int64) * width + group, return_inverse=True)
            self._by_pair = Sums(entries, pair, len(self._pairs), values)
            self._by_group = Sums.across_kcs(entries, group, width, values)
            self.nbytes += self._by_pair.nbytes + self._by_group.nbytes

    def stride_for(self, positions: Iterable[int]) -> int:
        """The `stride` that keeps the overall curve and these KCs' few enough points to send and draw."""
        late = self._overall.late_points(0)
        late += sum(self._by_group.late_points(place) for place in range(len(self._groups)))
        if not late:  # No KC's curve is longer than the overall one.
            return 1
        for position in positions:
            late += self._by_kc.late_points(position)
            late += sum(self._by_pair.late_points(pair) for pair in self._pairs_of(position))
        return 1 if late <= MOST_LATE_POINTS else math.ceil(late / _LATE_POINTS_ONCE_THINNED)

    def overall(self, stride: int = 1) -> Curve:
        """An observation counts once for each of its KCs, at that KC's opportunity."""
        groups = (Group(name, self._by_group.points(at, stride)) for at, name in enumerate(self._groups))
        filled = tuple(group for group in groups if group.points)
        points, total = self._overall.points(0, stride), self._overall.total(0)
        return Curve(
            None, None, None, None, None, None, None, None, self._measure, points, filled, total, stride
        )

    def curve(self, position: int, stride: int = 1) -> Curve:
        """The curve of the KC at this position in the model."""
        groups = tuple(
            Group(self._groups[self._pairs[pair] % len(self._groups)], self._by_pair.points(pair, stride))
            for pair in self._pairs_of(position)
        )
        return Curve(
            self._names[position],
            str(self._learning["learning"][position]),
            _number(self._learning["learning_slope"][position]),
            _number(self._learning["learning_slope_se"][position]),
            CATEGORIES[self._categories[position]],
            _number(self._slopes[position]),
            str(self._statuses[position]),
            _number(self._misfits[position]),
            self._measure,
            self._by_kc.points(position, stride),
            groups,
            self._by_kc.total(position),
            stride,
        )

    def find(
        self,
        *,
        search: str = "",
        among: Collection[str] = (),
        verdicts: Collection[str] = (),
        ordering: str = "name",
    ) -> list[int]:
        """The observed KCs with `search` in their name, a category `among` these, and such a verdict."""
        keys: dict[str, NDArray[Any]] = {
            "name": np.arange(len(self._names)),
            "misfit": -self._misfits,
            "category": self._categories,
            "observations": -self._observations,
            "error_rate": -self._error_rates,
            "slope": self._slopes,
        }
        if ordering not in keys:
            raise InputError(f"There is no ordering {quoted(ordering)}. Choose from: {', '.join(keys)}.")
        wanted = self._matching(search)
        if among:
            wanted &= np.array([name in among for name in CATEGORIES])[self._categories]
        if verdicts:
            wanted &= np.isin(self._learning["learning"], list(verdicts))
        order = np.argsort(keys[ordering], kind="stable")
        return list(order[wanted[order]].tolist())

    def category_counts(self, search: str = "") -> dict[str, int]:
        counts = np.bincount(self._categories[self._matching(search)], minlength=len(CATEGORIES))
        return dict(zip(CATEGORIES, counts.tolist(), strict=True))

    def verdict_counts(self, search: str = "") -> dict[str, int]:
        found = self._learning["learning"][self._matching(search)]
        return {verdict: int(np.count_nonzero(found == verdict)) for verdict in (IMPROVES, WORSENS, UNCLEAR)}

    def _pairs_of(self, position: int) -> range:
        if not (width := len(self._groups)):
            return range(0)
        return range(*np.searchsorted(self._pairs, [position * width, (position + 1) * width]))

    def _matching(self, search: str) -> NDArray[np.bool_]:
        found = self._observations > 0
        if part := search.casefold():
            found &= np.array([part in name.casefold() for name in self._names])
        return found


def learning_curves(fitted: FullFit, *, kcs: Iterable[str] | None = None, **options: Any) -> list[Curve]:
    """The curves of the named KCs, or of all that have observations. The options are `CurveSet`'s."""
    curves = CurveSet(fitted, **options)
    positions = curves.find() if kcs is None else [kc_position(fitted, name) for name in kcs]
    return [curves.curve(position) for position in positions]


def overall_curve(fitted: FullFit, **options: Any) -> Curve:
    return CurveSet(fitted, learning=untested(len(fitted.kc_model.kcs)), **options).overall()


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _as_dicts(points: tuple[Point, ...]) -> list[dict[str, Any]]:
    return [dict(vars(point)) for point in points]
