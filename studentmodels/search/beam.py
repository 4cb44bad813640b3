"""Plain Learning Factors Analysis: a beam search for the criterion's optimum.

It runs with ever wider beams, so that a short budget is well spent.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from itertools import islice

from studentmodels.search.clock import Clock, OutOfTimeError
from studentmodels.search.naming import name_partition
from studentmodels.search.partitions import LEAST_GAIN, Change, Partition, Space
from studentmodels.search.results import Found, HonestGain
from studentmodels.search.screening import Screen
from studentmodels.search.settings import SearchSettings
from studentmodels.solver import Observations

MODELS_KEPT = 3

_PASSES = ((1, 2), (3, 4), (6, 4))
"""Each pass's width, and how many children of each model in the beam get a full fit."""
_PATIENCE = 4

Counted = tuple[Partition, Observations | None]


class Beam:
    def __init__(self, space: Space, settings: SearchSettings, clock: Clock, pool: Executor) -> None:
        self.space = space
        self.criterion = settings.criterion
        self.moves = settings.moves
        self.clock = clock
        self.pool = pool
        self.root, self._root_data = space.fit_start(clock.has_time)
        self._fitted = {self.root.key: self.root}
        self.best: list[Partition] = []
        """Those that beat the start, best first."""
        self._screen = Screen(space, settings.criterion)

    @property
    def evaluated(self) -> int:
        return len(self._fitted)

    def found(self, names: list[str]) -> tuple[Found, ...]:
        named = zip(self.best, names, strict=True)
        return tuple(name_partition(self.space, *each, self.criterion) for each in named)

    def honest_gain(self) -> HonestGain:
        return HonestGain(reason="The honest gain was not asked for, so no move was tested on unseen steps.")

    def score(self, partition: Partition) -> float:
        return float(partition.figures[self.criterion])

    def run(self, after_round: Callable[[], None]) -> bool:
        """Searches, and returns whether it finished before the time ran out."""
        try:
            for width, children in _PASSES:
                for _ in self._rounds(width, children):
                    after_round()
        except OutOfTimeError:
            return False
        return True

    def _rounds(self, width: int, children: int) -> Iterator[None]:
        """The beam moves on even to worse models, for a while: a split may only pay after a merge."""
        beam: list[Counted] = [(self.root, self._root_data)]
        visited, record, idle = {self.root.key}, self.score(self.root), 0
        while beam and idle < _PATIENCE:
            parents, beam = beam, []
            for parent, data in parents:
                for child in self._children(parent, data or self.space.count(parent.kcs), children, visited):
                    beam = sorted([*beam, child], key=lambda each: self.score(each[0]))[:width]
            if beam and self.score(beam[0][0]) < record - LEAST_GAIN:
                record, idle = self.score(beam[0][0]), 0
            elif (idle := idle + 1) == 1:
                self._screen.forget()
            yield

    def _children(
        self, parent: Partition, data: Observations, most: int, visited: set[int]
    ) -> Iterator[Counted]:
        def unvisited() -> Iterator[tuple[int, Change]]:
            for change in self._screen.ranked(parent, data, self.moves, self.clock.check):
                if (key := self.space.made_by(parent, change)[1]) not in visited:
                    visited.add(key)
                    yield key, change

        def fit(keyed: tuple[int, Change]) -> Counted:
            if keyed[0] in self._fitted:
                return self._fitted[keyed[0]], None
            return self.space.fit_child(parent, data, keyed[1], self.clock.check)

        self.clock.check()
        for child, counted in self.pool.map(fit, list(islice(unvisited(), most))):
            if child.key not in self._fitted:
                self._fitted[child.key] = child
                if self.score(child) < self.score(self.root) - LEAST_GAIN:
                    self.best = sorted([*self.best, child], key=self.score)[:MODELS_KEPT]
            yield child, counted
