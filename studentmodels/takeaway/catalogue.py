"""From the names of steps and KCs to the positions that a fit knows them by."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from studentmodels.data.kc_model import KC_SEPARATOR
from studentmodels.data.log import step_keys
from studentmodels.errors import InputError
from studentmodels.fitting.online import Course, Task
from studentmodels.support.caching import cached_property
from studentmodels.support.wording import quoted
from studentmodels.takeaway.contents import STEP_SCHEMA, Contents

KCNames = str | Iterable[str]
"""A list of names, or one text with `~~` between them, as in `Result.predictions`."""


class Catalogue:
    def __init__(self, contents: Contents) -> None:
        self.kcs = {name: kc for kc, name in enumerate(contents.kcs)}
        self._other_kc = len(self.kcs)
        self._tasks = [Task(step, kcs or (self._other_kc,)) for step, kcs in enumerate(contents.step_kcs)]
        self._other_step = Task(len(self._tasks), (self._other_kc,))
        self.steps = dict(zip(step_keys(contents.steps).to_pylist(), self._tasks, strict=True))
        nameless = pa.table([[""], [""], [""], [[]]], schema=STEP_SCHEMA)
        steps = pa.concat_tables([contents.steps, nameless]).combine_chunks()
        self.course = Course(steps, len(self.kcs) + 1, bool(self.kcs), contents.columns)

    def task(self, step: str, kcs: KCNames | None = None) -> Task:
        """With the step's usual KCs, unless `kcs` names others."""
        if not isinstance(step, str):
            raise InputError("A step is named by text, as in `model.steps`.")
        task = self.steps.get(step, self._other_step)
        if task is self._other_step and (whole := self._whole_names.get(step)):
            raise InputError(
                f"Name the step in full, as in `model.steps`: {quoted(whole)}, not {quoted(step)}."
            )
        if kcs is None:
            return task
        positions = {self.kcs.get(name, self._other_kc) for name in kc_names(kcs)}
        return Task(task.step, tuple(sorted(positions))) if positions else task

    def tasks_of(self, kc: str) -> list[Task]:
        """The KC's steps, or else an unknown step that has it."""
        position = self.kcs.get(kc, self._other_kc)
        return self._tasks_by_kc.get(position) or [Task(self._other_step.step, (position,))]

    @cached_property
    def _whole_names(self) -> dict[str, str]:
        """By an item's or step's own name, which would otherwise pass for an unknown step."""
        return {part: whole for whole in self.steps for part in whole.split(";")[1:] if part}

    @cached_property
    def _tasks_by_kc(self) -> dict[int, list[Task]]:
        found: dict[int, list[Task]] = {}
        for task in self._tasks:
            for kc in task.kcs:
                found.setdefault(kc, []).append(task)
        found.pop(self._other_kc, None)
        return found


def kc_names(kcs: KCNames) -> list[str]:
    if isinstance(kcs, str):
        return kcs.split(KC_SEPARATOR) if kcs else []
    names: list[Any] = list(kcs) if isinstance(kcs, Iterable) and not isinstance(kcs, dict) else [kcs]
    if not all(isinstance(name, str) for name in names):
        raise InputError("KCs are named by text, as in `model.kcs`.")
    return names
