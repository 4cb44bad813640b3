"""KC models without names, as sets of steps, and their full fits."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import step_kc_pairs
from studentmodels.data.log import Log
from studentmodels.data.small_groups import StepStudents
from studentmodels.fitting.design import build_design
from studentmodels.models.logistic.family import FIT_TOLERANCE
from studentmodels.runs.full_fit import read_afm
from studentmodels.search.factor_sets import Factors
from studentmodels.solver import Observations, Solver
from studentmodels.support.caching import cached_property
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import Integers

LEAST_GAIN = 1e-3  # Less may be the solver's rounding.
NO_FACTOR = -1

_WARM_TOLERANCE = 1e-3
_TAG_RANGE = 2**64


class StepSet(NamedTuple):
    """One KC."""

    steps: Integers
    tag: int
    """The sum of its observed steps' random tags, which stands for the set. It is 0 if it has none."""


class Change(NamedTuple):
    """A split of one KC by a factor, or a merge of two KCs."""

    kcs: tuple[int, ...]
    """Ascending positions in the parent."""
    guess: NDArray[np.float64]
    """The coefficients of the KCs that it makes, as screening left them."""
    factor: int = NO_FACTOR
    estimate: float = 0.0
    """Of the change in the criterion, by screening."""


@dataclass(frozen=True, eq=False)
class Partition:
    """A KC model as sets of steps, with its fit. After a change, the new KCs come last."""

    kcs: tuple[StepSet, ...]
    key: int
    """Equal for equal models, however they were reached."""
    parameters: NDArray[np.float64]
    figures: dict[str, Any]
    parent: "Partition | None" = None
    change: Change | None = None

    @property
    def is_split(self) -> bool:
        return self.change is not None and len(self.change.kcs) == 1

    @property
    def sides(self) -> tuple[Integers, Integers]:
        """The steps of the two KCs that its change made by splitting, or took to merge."""
        assert self.parent
        assert self.change
        one, other = self.kcs[-2:] if self.is_split else (self.parent.kcs[kc] for kc in self.change.kcs)
        return one.steps, other.steps


class Space:
    """The partitions that a search can reach from a starting model, and how to fit them.

    The start must give each step one set of KCs.
    """

    def __init__(self, log: Log, start: KCModel, factors: Factors) -> None:
        self._log = log
        self.start = start
        self.factors = factors
        self.design = build_design(log, start)
        self.row_steps = log.column("step")[self.design.rows].astype(np.uint32)
        self.row_students = self.design.student
        self.step_rows = np.bincount(self.row_steps, minlength=len(log.steps))
        self.tags = np.random.default_rng(0).integers(1, _TAG_RANGE, len(log.steps), np.uint64)
        self.tags[self.step_rows == 0] = 0
        self._factor_steps = factors.of_steps.tocsc()
        self.training = np.ones(len(self.row_steps), np.bool_)

    @cached_property
    def students(self) -> StepStudents:
        return StepStudents(self._log)

    @property
    def found_earlier(self) -> list[str]:
        """The start and the factors' models, where an earlier search chose them."""
        return [self.start.name] * self.start.found_by_search + list(self.factors.found_by_search)

    def hiding(self, held: NDArray[np.bool_]) -> "Space":
        """Without the outcomes of the `held` rows, which are whole steps. They still count as practice."""
        space, data = copy(self), self.design.data
        space.training = ~held
        space.design = replace(self.design, data=data._replace(correct=data.correct * space.training))
        space.tags = self.tags.copy()
        space.tags[self.row_steps[held]] = 0
        return space

    def fit_start(self, between_steps: Callable[[], Any]) -> tuple[Partition, Observations]:
        steps, kcs = step_kc_pairs(self.start)
        ends = np.cumsum(np.bincount(kcs, minlength=len(self.start.kcs)))
        sets = tuple(map(self._step_set, np.split(steps[np.argsort(kcs, kind="stable")], ends[:-1])))
        data = self.count(sets)
        return Partition(sets, _key(sets), *self._fit(data, None, between_steps)), data

    def have_factor(self, steps: Integers, factor: int) -> NDArray[np.bool_]:
        first, last = self._factor_steps.indptr[factor : factor + 2]
        marked = np.zeros(len(self.tags), np.bool_)
        marked[self._factor_steps.indices[first:last]] = True
        return marked[steps]

    def made_by(self, parent: Partition, change: Change) -> tuple[tuple[StepSet, ...], int]:
        """The KCs that a change makes (of a split, the rest and then the moved part), and the child's key."""
        old = [parent.kcs[kc] for kc in change.kcs]
        if change.factor == NO_FACTOR:
            parts = [np.union1d(old[0].steps, old[1].steps)]
        else:
            moved = self.have_factor(old[0].steps, change.factor)
            parts = [old[0].steps[~moved], old[0].steps[moved]]
        new = tuple(map(self._step_set, parts))
        return new, parent.key - _key(old) + _key(new)

    def fit_child(
        self, parent: Partition, counted: Observations, change: Change, between_steps: Callable[[], Any]
    ) -> tuple[Partition, Observations]:
        new, key = self.made_by(parent, change)
        kept = np.ones(len(parent.kcs), np.bool_)
        kept[list(change.kcs)] = False
        kcs = (*(kc for at, kc in enumerate(parent.kcs) if at not in change.kcs), *new)
        data = self.count(kcs, counted, kept)
        coefficients, proficiencies = np.split(parent.parameters, [2 * len(kept)])
        start = np.concatenate([coefficients[np.repeat(kept, 2)], change.guess, proficiencies])
        return Partition(kcs, key, *self._fit(data, start, between_steps), parent, change), data

    def count(
        self,
        kcs: Sequence[StepSet],
        parent: Observations | None = None,
        kept: NDArray[np.bool_] | None = None,
    ) -> Observations:
        """Builds the solver's input for these KCs. Those kept from a parent reuse its opportunity counts."""
        steps = np.concatenate([kc.steps for kc in kcs])
        owners = np.repeat(np.arange(len(kcs), dtype=np.uint32), [len(kc.steps) for kc in kcs])
        sizes = np.bincount(steps, minlength=len(self.tags))
        data = self.design.data._replace(
            row_sets=self.row_steps,
            set_starts=np.append(0, np.cumsum(sizes)).astype(np.uint32),
            set_kcs=owners[np.argsort(steps, kind="stable")],
            counts=np.empty(int((sizes * self.step_rows).sum()), np.float32),
            kcs=len(kcs),
        )
        if parent is None or kept is None:
            parent, kept = data, np.zeros(len(kcs), np.bool_)
        _recount(data, parent, kept, np.full((len(kcs), 2), -1, np.int32))
        return data

    def _step_set(self, steps: Integers) -> StepSet:
        return StepSet(steps, int(self.tags[steps].sum()))

    def _fit(
        self, data: Observations, start: NDArray[np.float64] | None, between_steps: Callable[[], Any]
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        tolerance = FIT_TOLERANCE if start is None else _WARM_TOLERANCE
        (fit,) = Solver(data).fit(
            [self.training], kc_ridge=0.0, tolerance=tolerance, start=start, between_steps=between_steps
        )
        if start is not None and not fit.converged:
            return self._fit(data, None, between_steps)
        return fit.parameters, read_afm(fit, self.design, self.training)[1]


def _key(kcs: Sequence[StepSet]) -> int:
    """Identifies a set of KCs in any order. Tags are hashed first, or a split would not change the sum."""
    return sum(int.from_bytes(blake2b(kc.tag.to_bytes(8), digest_size=16).digest()) for kc in kcs)


@kernel
def _recount(
    data: Observations, parent: Observations, kept: NDArray[np.bool_], tally: NDArray[np.int32]
) -> None:
    """A row's kept KCs come first, in the parent's order. `tally` has each KC's last student and count."""
    read = written = 0
    for student in range(len(data.student_starts) - 1):
        for row in range(data.student_starts[student], data.student_starts[student + 1]):
            step, copied = data.row_sets[row], 0
            for place in range(parent.set_starts[step], parent.set_starts[step + 1]):
                if kept[parent.set_kcs[place]]:
                    data.counts[written + copied] = parent.counts[read]
                    copied += 1
                read += 1
            written += copied
            for place in range(data.set_starts[step] + copied, data.set_starts[step + 1]):
                kc = data.set_kcs[place]
                earlier = tally[kc, 1] * (tally[kc, 0] == student)
                data.counts[written] = earlier
                tally[kc, 0], tally[kc, 1] = student, earlier + 1
                written += 1
