"""What some students' answers say about each step. They are the yardstick for other students' rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.boosted.inputs import Floats, Inputs, Members, Scope
from studentmodels.models.boosted.links import Links, learn_links
from studentmodels.models.boosted.tracking import track
from studentmodels.support.grouping import Integers, run_starts

STEP_VALUES = (
    "easiness",
    "easiness_of_kind",
    "popularity",
    "success_rate",
    "discrimination",
    "typical_skill",
    "typical_place",
    "typical_place_in_kcs",
    "typical_last_outcome",
)
_ROUNDS, _SWEEPS = 4, 2
_LONGEST_MOVE = 1.5  # In logits. Newton's method overshoots where nearly all answers are alike.
_FIRST_VARIANCE, _VARIANCE_WEIGHT = 0.4, 2.0
_MEAN_RIDGE, _DISCRIMINATION_RIDGE = 2.0, 8.0


@dataclass(frozen=True)
class Layout:
    """What a fit found in its log. It settles which features there are."""

    scopes: tuple[Scope, ...]
    measures: tuple[str, ...]


class Norms(NamedTuple):
    steps: Floats
    """Steps by `STEP_VALUES` and then the layout's measures. The last row is for an unknown step."""
    links: Links


def learn_norms(inputs: Inputs, layout: Layout, members: Members, chosen: NDArray[np.int64]) -> Norms:
    """From the `chosen` rows alone."""
    steps, correct = inputs.rows.step.take(chosen), inputs.rows.correct.take(chosen)
    easiness, of_kind = _easiness(inputs, layout, members, chosen)
    skills, chance = track(inputs.rows, members, layout.scopes, chosen, easiness)
    skill, residuals, size = skills.sum(axis=1), correct - chance, inputs.steps + 1
    students = inputs.rows.student.take(chosen)
    evidence = np.bincount(steps, chance * (1 - chance) * skill**2, size) + _DISCRIMINATION_RIDGE
    # So that a count means the same in the norms of an inner fold as in those of all training rows.
    to_whole_log = len(inputs.rows.step) / max(len(chosen), 1)
    columns = [
        easiness,
        of_kind,
        np.log1p(np.bincount(steps, minlength=size) * to_whole_log),
        _step_means(steps, correct, size),
        np.bincount(steps, residuals * skill, size) / evidence,
        _step_means(steps, skill, size),
        _step_means(steps, inputs.earlier_rows.take(chosen), size),
        _step_means(steps, inputs.earlier_rows_of_kcs.take(chosen), size),
        _step_means(steps, np.where(run_starts(students), np.nan, np.roll(correct, 1)), size),
        *(_step_means(steps, each, size) for each in inputs.measured(layout.measures, chosen).T),
    ]
    return Norms(np.column_stack(columns).astype(np.float32), learn_links(inputs, chosen, residuals))


def _step_means(steps: Integers, values: NDArray[np.number], size: int) -> NDArray[np.float64]:
    """Shrunk towards the mean of all rows."""
    known = ~np.isnan(values)
    if not known.all():
        steps, values = steps[known], values[known]
    totals, counts = np.bincount(steps, values, size), np.bincount(steps, minlength=size)
    return (totals + _MEAN_RIDGE * totals.sum() / max(len(steps), 1)) / (counts + _MEAN_RIDGE)


def _easiness(
    inputs: Inputs, layout: Layout, members: Members, chosen: NDArray[np.int64]
) -> tuple[Floats, Floats]:
    """Each step's logit for a typical student, with and without the step's own effect.

    It is a sum of normal effects, one for each scope, so a rare step borrows from its problem and KCs. Each
    round tracks the students, and then moves the effects to explain what the tracking did not expect.
    """
    tasks, correct = inputs.rows.task.take(chosen), inputs.rows.correct.take(chosen)
    count = len(inputs.task_steps)
    task_of_entry = np.repeat(np.arange(count), np.diff(members.starts))
    effects = [
        _Effects(task_of_entry[own], members.group[own], members.weight[own])
        for own in (members.scope == place for place in range(len(layout.scopes)))
    ]
    effects[0].values += np.log((correct.sum() + 1.0) / (len(correct) - correct.sum() + 1.0))
    tasks_of_step = np.bincount(inputs.task_steps, minlength=inputs.steps + 1)

    def summed(some: list[_Effects]) -> Floats:
        by_task = sum(each.by_task(each.values) for each in some)
        totals = np.bincount(inputs.task_steps, by_task, len(tasks_of_step))
        means = np.where(tasks_of_step, totals / np.maximum(tasks_of_step, 1), effects[0].values[0])
        return means.astype(np.float32)

    for _ in range(_ROUNDS):
        chance = track(inputs.rows, members, layout.scopes, chosen, summed(effects)).chance
        gradient = np.bincount(tasks, correct - chance, count).astype(np.float64)
        information = np.bincount(tasks, chance * (1 - chance), count).astype(np.float64)
        information = np.maximum(information, np.abs(gradient) / _LONGEST_MOVE)
        for each in effects * _SWEEPS:
            gradient -= information * each.improve(gradient, information)
    return summed(effects), summed(effects[:-1])


class _Effects:
    """Those of one scope's groups, and their variance."""

    def __init__(self, tasks: Integers, groups: Integers, weights: NDArray[np.float64]) -> None:
        self._tasks, self._groups, self._weights = tasks, groups - groups.min(), weights
        self.values, self._variance = np.zeros(self._groups.max() + 1), _FIRST_VARIANCE

    def by_task(self, values: NDArray[np.float64]) -> NDArray[Any]:
        return np.bincount(self._tasks, self._weights * values.take(self._groups))

    def improve(self, gradient: NDArray[np.float64], information: NDArray[np.float64]) -> NDArray[Any]:
        """Takes a Newton step, and gives the change in each task's logit."""
        slope, curvature = (
            np.bincount(self._groups, self._weights * each.take(self._tasks))
            for each in (gradient, information)
        )
        precision = curvature + 1 / self._variance
        move = (slope - self.values / self._variance) / precision
        self.values += move
        determined = (curvature / precision).sum() + _VARIANCE_WEIGHT
        self._variance = (np.square(self.values).sum() + _VARIANCE_WEIGHT * _FIRST_VARIANCE) / determined
        return self.by_task(move)
