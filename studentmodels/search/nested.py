"""A search that proves itself: it also runs inside each item fold, and keeps the moves that help there.

Steps differ in difficulty, so any way of cutting a KC lowers AIC and the errors on new students. Only a
cut that follows a real skill also predicts steps whose outcomes the search never saw.
"""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from studentmodels.data.kc_model import NestedPredictions
from studentmodels.fitting.figures import ONE_OUTCOME
from studentmodels.fitting.schemes import UNSEEN_STEPS
from studentmodels.ranking.uncertainty import FEWEST_UNITS
from studentmodels.search.clock import Clock, OutOfTimeError
from studentmodels.search.greedy import Greedy
from studentmodels.search.naming import name_partition
from studentmodels.search.partitions import Partition, Space
from studentmodels.search.results import CurvePoint, Found, HonestGain
from studentmodels.search.settings import SearchSettings
from studentmodels.search.validation_curve import ENOUGH_OF_THE_GAIN, ValidationCurve
from studentmodels.support.wording import quoted

_ORDERS: dict[str, list[tuple[str, ...]]] = {
    "split": [("split",)],
    "merge": [("merge",)],
    # The two kinds of move are tried in turn. Ranked together, lucky merges would come between real splits,
    # and lucky splits before real merges.
    "both": [("split", "merge"), ("merge", "split")],
}
_SHARE_OF_FIRST_ORDER = 0.7
_LARGEST_P_VALUES = (0.2, 0.05)
"""The largest two-sided p-value at which a gain counts, on the first curve and on the second.

The second curve is a second chance, so its limit is stricter.
"""


class NestedSearch:
    def __init__(self, space: Space, settings: SearchSettings, clock: Clock, pool: Executor) -> None:
        self.space = space
        self.settings = settings
        self.clock = clock
        self.root, data = space.fit_start(clock.has_time)
        hold_out = UNSEEN_STEPS.hold_out(space.design, settings.seed)
        self.curves = [
            ValidationCurve(
                Greedy(space, settings.criterion, order, self.root, data),
                hold_out,
                settings.seed,
                clock,
                pool,
            )
            for order in _ORDERS[settings.moves]
        ]
        self._steps = int(np.count_nonzero(space.step_rows))
        self._why_untestable = None
        if space.design.has_one_outcome:
            self._why_untestable = ONE_OUTCOME
        elif self._steps < FEWEST_UNITS or not hold_out.folds:
            self._why_untestable = "There are too few steps to hold some out, so no move can be tested."

    @property
    def best(self) -> list[Partition]:
        curve, point = self._kept()
        return [curve.whole.path[point.moves]] if point else []

    @property
    def evaluated(self) -> int:
        return 1 + sum(curve.whole.evaluated for curve in self.curves)

    def run(self, after_round: Callable[[], None]) -> bool:
        """Searches, and returns whether it finished before the time ran out."""
        finished = True
        for curve in () if self._why_untestable else self.curves:
            self.clock.allow(1.0 if curve is self.curves[-1] else _SHARE_OF_FIRST_ORDER)
            try:
                for _ in curve.grow():
                    after_round()
            except OutOfTimeError:
                finished = False
        return finished

    def found(self, names: list[str]) -> tuple[Found, ...]:
        curve, point = self._kept()
        if not point:
            return ()
        path = curve.whole.path[1 : point.moves + 1]
        found = name_partition(self.space, path[-1], names[0], self.settings.criterion)
        moves = tuple(
            replace(move, folds=sum(fold.made(partition, point.moves) for fold in curve.folds))
            for move, partition in zip(found.moves, path, strict=True)
        )
        nested = None
        if not self.space.found_earlier:
            identity = self.settings.seed, self.space.design.fingerprint
            nested = NestedPredictions(*curve.predict(point.moves), *identity)
        return (replace(found, model=replace(found.model, nested=nested), moves=moves),)

    def honest_gain(self) -> HonestGain:
        if reason := self._why_no_gain():
            return HonestGain(reason=reason)
        curve, point = self._kept()
        point = point or curve.points[0]
        return HonestGain(
            point.gain,
            point.low,
            point.high,
            start=self.space.start.name,
            rmse_start=curve.points[0].rmse,
            rmse_found=point.rmse,
            moves=point.moves,
            folds=len(curve.folds),
            steps=self._steps,
            curve=tuple(curve.points),
        )

    def _why_no_gain(self) -> str | None:
        if self._why_untestable:
            return self._why_untestable
        if not any(len(curve.points) > 1 or curve.whole.ended for curve in self.curves):
            cause = "The search was stopped" if self.clock.stopped else "The time ran out"
            return f"{cause} before any move was tested on unseen steps."
        if self.space.found_earlier:
            return (
                f"There is no honest gain: an earlier search chose {quoted(self.space.found_earlier[0])} "
                "with the outcomes of every step, so none of them is unseen."
            )
        return None

    def _kept(self) -> tuple[ValidationCurve, CurvePoint | None]:
        """The point whose moves are kept, with its curve. If there is none, the first curve with a move."""
        helpful = [
            (curve, point)
            for curve, largest in zip(self.curves, _LARGEST_P_VALUES, strict=False)
            for point in curve.points
            if point.gain > 0 and point.p_value <= largest
        ]
        if not helpful:
            return max(self.curves, key=lambda curve: min(len(curve.points), 2)), None
        enough = ENOUGH_OF_THE_GAIN * max(point.gain for _, point in helpful)
        return min(
            (each for each in helpful if each[1].gain >= enough),
            key=lambda each: (each[1].moves, -each[1].gain),
        )
