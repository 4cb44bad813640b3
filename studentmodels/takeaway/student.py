"""One student, whom a fitted model follows an answer at a time."""

import math
from collections.abc import Iterable
from functools import cache
from numbers import Real
from statistics import fmean

from studentmodels.data.log import Outcome
from studentmodels.errors import InputError
from studentmodels.fitting.online import Answer, Moment, OnlineStudent, Task
from studentmodels.takeaway.answers import Time, details_of, moment_of, outcome_of
from studentmodels.takeaway.catalogue import Catalogue, KCNames, kc_names
from studentmodels.takeaway.file import damaged

USUAL_TARGET = 0.75


class Student:
    """Starts as a typical student. Use each from one thread at a time."""

    def __init__(self, catalogue: Catalogue, state: OnlineStudent) -> None:
        self._catalogue, self._state = catalogue, state

    def predict(
        self, step: str, time: Time = None, *, kcs: KCNames | None = None, start_time: Time = None
    ) -> float:
        """The chance of a right first attempt at this step, if it came next. Changes nothing."""
        return self._chance(self._catalogue.task(step, kcs), moment_of(time, start_time))

    def observe(
        self,
        step: str,
        correct: bool | int | str,
        time: Time = None,
        *,
        kcs: KCNames | None = None,
        start_time: Time = None,
        **details: float | None,
    ) -> None:
        """Takes in the next first attempt. `details` are a log's columns, such as `duration` and `hints`."""
        task = self._catalogue.task(step, kcs)
        answer = Answer(outcome_of(correct), moment_of(time, start_time), details_of(details))
        if answer.outcome is not Outcome.STUDY:
            self._state.observe(task, answer)
        elif hasattr(self._state, "study"):
            self._state.study(task)

    def mastery(self, kcs: KCNames | None = None, time: Time = None) -> dict[str, float]:
        """By KC: the model's own chance that it is known, or else the mean chance of success on its steps."""
        moment, found = moment_of(time, None), self._own_mastery(kcs)
        chance = cache(lambda task: self._chance(task, moment))
        return {
            name: fmean(map(chance, self._catalogue.tasks_of(name))) if math.isnan(own) else own
            for name, own in found.items()
        }

    def steps_for_mastery(self, kcs: KCNames | None = None) -> int:
        """How many predictions `mastery` would average, which is what its time depends on."""
        found = self._own_mastery(kcs)
        return sum(len(self._catalogue.tasks_of(name)) for name, own in found.items() if math.isnan(own))

    def next_step(self, candidates: Iterable[str], target: float = USUAL_TARGET, time: Time = None) -> str:
        """The candidate whose chance of success is nearest to `target`. Of equals, the first."""
        if not (isinstance(target, Real) and 0 <= target <= 1):
            raise InputError("`target` is a chance of success, from 0 to 1.")
        if (
            isinstance(candidates, str)
            or not isinstance(candidates, Iterable)
            or not (steps := [*candidates])
        ):
            raise InputError("`candidates` must be a list of at least one step.")
        return min(steps, key=lambda step: abs(self.predict(step, time) - target))

    def _own_mastery(self, kcs: KCNames | None) -> dict[str, float]:
        """NaN where the model has none."""
        known, own = self._catalogue.kcs, getattr(self._state, "mastery", None)
        names = known if kcs is None else kc_names(kcs)
        return {name: own(known[name]) if own and name in known else math.nan for name in names}

    def _chance(self, task: Task, moment: Moment) -> float:
        chance = float(self._state.predict(task, moment))
        if not 0 <= chance <= 1:
            raise damaged("its parameters give no chance from 0 to 1")
        return chance
