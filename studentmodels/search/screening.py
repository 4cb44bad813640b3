"""Ranks a partition's splits and merges cheaply, so that only the most promising need a full fit."""

import math
from collections.abc import Callable, Iterator
from heapq import heapify, heappop
from typing import Any

import numpy as np

from studentmodels.search.local_fits import Floats, Rows, lay_out, screen_merges, screen_splits
from studentmodels.search.partitions import NO_FACTOR, Change, Partition, Space, StepSet
from studentmodels.solver import Observations
from studentmodels.support.grouping import expand_ranges, run_starts

_SPLITS_KEPT = 8
_MERGE_NEIGHBOURS = 24
_ROWS_BETWEEN_CHECKS = 5_000_000

Check = Callable[[], Any]
"""Called between pieces of work. It raises to give up."""
Split = tuple[float, int, Floats]
"""The fall in deviance, the factor, and the new coefficients."""


class Screen:
    """Estimates the gain of every move. An estimate is reused until one of its KCs changes."""

    def __init__(self, space: Space, criterion: str) -> None:
        self.space = space
        self._kc_cost = 2 * (2 if criterion == "aic" else math.log(np.count_nonzero(space.training)))
        self._splits: dict[int, list[Split]] = {}
        self._merges: dict[tuple[int, int], tuple[float, Floats]] = {}

    def forget(self) -> None:
        """Drops all estimates. They grow stale as proficiencies and the steps' other KCs move."""
        self._splits.clear()
        self._merges.clear()

    def ranked(self, parent: Partition, data: Observations, kinds: str, check: Check) -> Iterator[Change]:
        """Best first, by the estimated change in the criterion. `kinds` is one of `MOVES`."""
        rows, kcs, cost = self.rows(parent, data), parent.kcs, self._kc_cost
        moves: list[tuple[float, tuple[int, ...], int, Floats]] = []
        for at, kc in enumerate(kcs if kinds != "merge" else ()):
            if kc.tag not in self._splits:
                self._splits[kc.tag] = self.splits(rows, at, kc, _SPLITS_KEPT, check)
            moves += [(cost - fall, (at,), factor, guess) for fall, factor, guess in self._splits[kc.tag]]
        for pair, (fall, guess) in self._screened_merges(rows, kcs, check) if kinds != "split" else ():
            moves.append((-cost - fall, pair, NO_FACTOR, guess))
        del rows  # It is as large as the log, and the caller fits models before it is done with this.
        heapify(moves)
        while moves:
            estimate, positions, factor, guess = heappop(moves)
            yield Change(positions, guess, factor, estimate)

    def rows(self, parent: Partition, data: Observations) -> Rows:
        space, size, entries = self.space, len(data.correct), len(data.counts)
        sizes = np.bincount(data.set_kcs, np.repeat(space.step_rows, np.diff(data.set_starts)), data.kcs)
        rows = Rows(
            students=space.row_students,
            steps=space.row_steps,
            correct=data.correct,
            training=space.training,
            logits=np.empty(size),
            losses=np.empty(size),
            kc_starts=np.append(0, np.cumsum(sizes)).astype(np.int64),
            kc_rows=np.empty(entries, np.int32),
            shares=np.empty(entries),
            parameters=parent.parameters,
        )
        lay_out(data, rows, rows.kc_starts.copy())
        return rows

    def splits(self, rows: Rows, at: int, kc: StepSet, most: int, check: Check) -> list[Split]:
        """The best ways to cut one KC in two. Factors that cut it alike, or into the same halves, are one."""
        tags, of_steps = self.space.tags, self.space.factors.of_steps
        observed = kc.steps[tags[kc.steps] != 0]
        lengths = of_steps.indptr[observed + 1] - of_steps.indptr[observed]
        if len(observed) < 2 or not lengths.any():
            return []
        factors = of_steps.indices[expand_ranges(of_steps.indptr[observed], lengths)]
        order = np.argsort(factors, kind="stable")
        factors, steps = factors[order], np.repeat(observed, lengths)[order].astype(np.int64)
        starts = np.flatnonzero(run_starts(factors))
        inside = np.add.reduceat(tags[steps], starts)
        halves, cuts = np.unique(np.minimum(inside, np.uint64(kc.tag) - inside), return_index=True)
        cuts = np.sort(cuts[halves != 0])
        sizes = np.diff(starts, append=len(steps))[cuts]
        cut_starts, cut_steps = np.append(0, np.cumsum(sizes)), steps[expand_ranges(starts[cuts], sizes)]

        size, out = int(rows.kc_starts[at + 1] - rows.kc_starts[at]), np.empty((len(cuts), 5))
        room = np.zeros(len(tags), np.uint8), np.empty(size, np.int64), np.empty((size, 3))
        for batch in _batches(len(cuts), size, check):
            screen_splits(rows, at, cut_starts[batch.start :], cut_steps, *room, out[batch])
        best = np.argsort(-out[:, 0], kind="stable")[:most]
        return list(
            zip((2 * out[best, 0]).tolist(), factors[starts[cuts[best]]].tolist(), out[best, 1:], strict=True)
        )

    def _screened_merges(
        self, rows: Rows, kcs: tuple[StepSet, ...], check: Check
    ) -> Iterator[tuple[tuple[int, int], tuple[float, Floats]]]:
        """Estimates merging each KC with those nearest to it in difficulty. In a small model, that is all."""
        sizes = np.diff(rows.kc_starts)
        observed = np.flatnonzero(sizes)
        easiness = np.add.reduceat(rows.shares, rows.kc_starts[observed]) / sizes[observed]
        order = [at for at in observed[np.argsort(easiness, kind="stable")].tolist() if kcs[at].tag]
        pairs = [
            (one, other) if one < other else (other, one)
            for place, one in enumerate(order, 1)
            for other in order[place : place + _MERGE_NEIGHBOURS]
        ]
        tags = [kc.tag for kc in kcs]
        keys = [(tags[i], tags[j]) if tags[i] < tags[j] else (tags[j], tags[i]) for i, j in pairs]
        if new := {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self._merges}:
            wanted, out = np.array(list(new.values()), np.int64), np.empty((len(new), 3))
            scratch = np.empty((2 * int(sizes.max()), 3))
            for batch in _batches(len(new), len(scratch), check):
                screen_merges(rows, wanted[batch], scratch, out[batch])
            self._merges.update(zip(new, zip((2 * out[:, 0]).tolist(), out[:, 1:], strict=True), strict=True))
        return zip(pairs, map(self._merges.__getitem__, keys), strict=True)


def _batches(moves: int, rows_each: int, check: Check) -> Iterator[slice]:
    size = max(_ROWS_BETWEEN_CHECKS // rows_each, 1)
    for first in range(0, moves, size):
        check()
        yield slice(first, first + size)
