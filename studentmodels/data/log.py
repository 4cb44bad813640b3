from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.report import ImportReport
from studentmodels.errors import InputError
from studentmodels.support.grouping import Integers

REQUIRED_COLUMNS = ("student", "step", "view", "outcome", "file_order")


class Outcome(IntEnum):
    """A first attempt. Rows up to `HINT` are graded, and only they are observations."""

    INCORRECT = 0
    CORRECT = 1
    HINT = 2
    STUDY = 3
    UNKNOWN = 4


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """A tutor's log: a row for each student's first attempt at a step in a problem view."""

    rows: pa.Table
    """In practice order: each student's rows together, students as the file first names them.

    Always there, in one chunk and without nulls: `student` and `step` (int32 positions in `students`
    and `steps`), `view` (int32, not negative), `outcome` (int8, an `Outcome`) and `file_order` (int32).

    There when the file has them, and null where it is blank:

    - `time` (which gives the order), `start_time`, `first_time`, `correct_time`, `end_time`: timestamps
    - `duration` (of the step) and `first_duration` (of its first attempt): float32 seconds
    - `incorrects`, `hints`, `corrects`: int32
    - `order`: int64, never null, which ranks the attempt ids
    - `attempt_id`: those ids, as float64 or text, by which a later file's repeats are known
    - `skipped`: bool, never null, and true only for an incorrect row
    - `condition`, `class`, `school` and each `CF (name)`: dictionary-encoded text
    """
    students: pa.Array
    """Student ids, sorted."""
    steps: pa.Table
    """Sorted by its text columns `hierarchy`, `problem` and `name`.

    `levels` lists the `title` and `name` of each level of the hierarchy. `step_id` is there when the
    file has DataShop's Step IDs. `text` (plain text) and `embedding` (a list of float32) are there when
    some step has one, and null for the others.
    """
    kc_models: Mapping[str, KCModel]
    report: ImportReport

    def column(self, name: str) -> NDArray[Any]:
        """A column of `rows`, read-only."""
        return self.rows[name].to_numpy()

    def graded(self) -> NDArray[np.bool_]:
        """Which rows are observations."""
        return self.column("outcome") <= Outcome.HINT.value

    def covered_by(self, model: KCModel) -> NDArray[np.bool_]:
        """Which rows are observations with a KC."""
        return self.graded() & (model.row_sets(self.column("step")) != NO_KC)

    def step_names(self, steps: Integers) -> pa.Table:
        """The `hierarchy`, `problem` and `step` at these positions in `steps`."""
        return (
            self.steps.select(["hierarchy", "problem", "name"]).take(steps).rename_columns({"name": "step"})
        )

    def step_keys(self) -> pa.Array:
        return step_keys(self.steps)

    def kc_model(self, name: str) -> KCModel:
        if name not in self.kc_models:
            nearest = get_close_matches(name, self.kc_models, n=10, cutoff=0)
            raise InputError(f"There is no KC model named “{name}”. The nearest are: {', '.join(nearest)}.")
        return self.kc_models[name]

    def __repr__(self) -> str:
        return (
            f"<Log of {len(self.rows):,} rows, {len(self.students):,} students, "
            f"{len(self.steps):,} steps and {len(self.kc_models):,} KC models>"
        )


def step_keys(steps: pa.Table) -> pa.Array:
    """Each step's hierarchy, problem and name, joined by semicolons."""
    parts = (steps[part].combine_chunks() for part in ("hierarchy", "problem", "name"))
    return pc.binary_join_element_wise(*parts, ";")
