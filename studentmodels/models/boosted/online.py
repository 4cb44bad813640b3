"""One student's memory, kept up an answer at a time by the kernel that walks a whole log."""

import math
from collections.abc import Hashable

import numpy as np

from studentmodels.data.log import Outcome
from studentmodels.fitting.online import Answer, Course, Moment, Task
from studentmodels.models.boosted.features import empty_memory, walk, yardstick_of
from studentmodels.models.boosted.inputs import (
    DURATIONS,
    GAP,
    HINT_FIRST,
    Floats,
    Members,
    Rows,
    Scope,
    groups_of_steps,
    on_log_scale,
)
from studentmodels.models.boosted.predictor import EVERYONE, Predictor
from studentmodels.support.slots import Slots, with_room

_ONLY_ROW, _WANTED, _UNWANTED = np.zeros(1, np.int64), np.ones(1, np.bool_), np.zeros(1, np.bool_)


class Shared:
    """What all of a course's students read, and none changes."""

    def __init__(self, predictor: Predictor, course: Course) -> None:
        self.layout, self.stack = predictor.layout, predictor.stack
        self.yardstick = yardstick_of(self.layout, predictor.norms[EVERYONE])
        groups = groups_of_steps(course.steps, np.arange(len(course.steps)))
        self._groups = {scope: groups[scope].tolist() for scope in self.layout.scopes if scope in groups}
        self._unknown_step = len(course.steps) - 1

    def groups_of(self, task: Task) -> list[tuple[int, Hashable]]:
        """Each with the place of its scope, in the order of `Members`."""
        groups: list[tuple[int, Hashable]] = []
        for place, scope in enumerate(self.layout.scopes):
            if scope is Scope.KC:
                groups += [(place, kc) for kc in task.kcs]
            elif scope is Scope.KC_SET:
                groups.append((place, task.kcs))
            elif task.step == self._unknown_step and scope > Scope.KC_SET:
                # Unknown steps cannot be told apart, so none is taken for a repeat of a step or problem.
                groups.append((place, object()))
            else:
                groups.append((place, self._groups[scope][task.step]))
        return groups


class BoostedStudent:
    """Its memory has room only for the groups that the student has met."""

    def __init__(self, shared: Shared) -> None:
        self._shared, self._slots, self._memory = shared, Slots(), empty_memory(shared.layout, 1)
        student, step, task = np.zeros((3, 1), np.int32)
        self._row = Rows(student, step, task, np.zeros(1, np.uint8), np.zeros(1), np.zeros(1))
        self._features = np.empty((len(shared.yardstick.places), 1), np.float32)
        self._no_measures = np.full((1, len(shared.layout.measures)), np.nan, np.float32)
        self._members: dict[int, Members] = {}
        self._last_time = math.nan

    def predict(self, task: Task, moment: Moment) -> float:
        self._walk(task, moment, self._no_measures, answered=False)
        return float(self._shared.stack.chances(self._features)[0])

    def observe(self, task: Task, answer: Answer) -> None:
        self._row.correct[0] = answer.correct
        self._walk(task, answer.moment, self._measures(answer), answered=True)
        self._last_time = answer.moment.time

    def _measures(self, answer: Answer) -> Floats:
        """As a log would hold them: durations in single precision, and only an incorrect row as skipped."""
        known = {
            name: float(np.float32(value)) if name in DURATIONS else value
            for name, value in answer.details.items()
        }
        known["skipped"] = bool(known.get("skipped")) and answer.outcome is Outcome.INCORRECT
        known |= {GAP: answer.moment.time - self._last_time, HINT_FIRST: answer.outcome is Outcome.HINT}
        values = [known.get(name, math.nan) for name in self._shared.layout.measures]
        return on_log_scale(np.array([values], np.float64))

    def _walk(self, task: Task, moment: Moment, measures: Floats, answered: bool) -> None:
        groups, row = self._shared.groups_of(task), self._row
        members = self._members.get(len(groups)) or self._add_members([place for place, _ in groups])
        members.group[:] = [*map(self._slots.take if answered else self._slots.find, groups)]
        if self._slots.count > len(self._memory.owners):
            skills, owners, summaries = (with_room(each, self._slots.count, -1) for each in self._memory[:3])
            self._memory = self._memory._replace(skills=skills, owners=owners, summaries=summaries)
        row.step[0], row.started[0], row.ended[0] = task.step, moment.start_time, moment.time
        wanted, yardstick = _UNWANTED if answered else _WANTED, self._shared.yardstick
        walk(yardstick, row, members, _ONLY_ROW, wanted, measures, answered, self._memory, self._features)

    def _add_members(self, places: list[int]) -> Members:
        """Room for any task with this many groups."""
        scope, starts = np.array(places, np.int64), np.array([0, len(places)], np.int64)
        members = Members(starts, np.zeros_like(scope), scope, 1 / np.bincount(scope)[scope], len(places))
        return self._members.setdefault(len(places), members)
