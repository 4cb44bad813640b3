"""A fitted model that needs neither its log nor a server."""

import os
from pathlib import Path

import numpy as np

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.fitting.contract import StudentModel, Table
from studentmodels.fitting.online import OnlineFit
from studentmodels.models import student_model
from studentmodels.runs.evaluation import evaluate
from studentmodels.runs.full_fit import FullFit
from studentmodels.support.caching import cached_property
from studentmodels.takeaway.catalogue import Catalogue
from studentmodels.takeaway.contents import Contents, contents_of
from studentmodels.takeaway.file import Place, read_contents, reporting_damage, to_bytes
from studentmodels.takeaway.student import Student


class Model:
    """It never changes, so any number of students and threads can share it."""

    def __init__(self, contents: Contents, kind: StudentModel) -> None:
        self.statistical_model, self.kc_model, self.kcs = kind.name, contents.kc_model, contents.kcs
        self._contents, self._catalogue = contents, Catalogue(contents)
        fitted = kind.load({name: _with_stand_in(name, table) for name, table in contents.tables.items()})
        if not isinstance(fitted, OnlineFit):
            raise InputError(
                f"{kind.traits.label} cannot take one answer at a time, since its fit has no method `online`."
            )
        self._start = fitted.online(self._catalogue.course)

    @cached_property
    def steps(self) -> dict[str, tuple[str, ...]]:
        """Each step's name, with the names of its KCs."""
        step_kcs = self._contents.step_kcs
        return {
            name: tuple(self.kcs[kc] for kc in step_kcs[task.step])
            for name, task in self._catalogue.steps.items()
        }

    def new_student(self) -> Student:
        return Student(self._catalogue, self._start())

    def save(self, path: Place) -> None:
        """To a path, or to a file that is open in binary mode."""
        written = to_bytes(self._contents)
        if isinstance(path, str | os.PathLike):
            Path(path).write_bytes(written)
        else:
            path.write(written)

    def __repr__(self) -> str:
        return f"<Model {self.statistical_model} of {len(self.steps):,} steps and {len(self.kcs):,} KCs>"


def fit_model(
    log: Log,
    model: str | KCModel | None,
    *,
    statistical_model: str | StudentModel = "afm",
    rows_of: str | KCModel | None = None,
    threads: int | None = None,
) -> Model:
    """The full fit of `evaluate`, without its cross-validation."""
    return model_of(
        evaluate(
            log, model, statistical_model=statistical_model, schemes=(), rows_of=rows_of, threads=threads
        )
    )


def model_of(result: FullFit) -> Model:
    """The full fit of a result, without its students."""
    return Model(contents_of(result), result.student_model)


def load_model(path: Place, *, statistical_model: StudentModel | None = None) -> Model:
    """`statistical_model` is for a student model of your own that is not registered."""
    contents = read_contents(path)
    kind = student_model(statistical_model or contents.statistical_model)
    if kind.name != contents.statistical_model:
        raise InputError(f"This file holds another student model than {kind.traits.label}.")
    with reporting_damage():
        if kind.traits.kcs == "needed" and not contents.kcs:
            raise ValueError("it has no KCs")
        model = Model(contents, kind)
        # What a fit reads only when it is used should fail now, and not in a student's lesson.
        trial, step = model.new_student(), next(iter(model._catalogue.steps))
        trial.observe(step, True)
        trial.predict(step)
    return model


def _with_stand_in(name: str, table: Table) -> Table:
    """A row of NaN for the step or KC that stands for all unknown ones."""
    if name not in ("kcs", "steps"):
        return table
    return {column: np.append(values, np.float32("nan")) for column, values in table.items()}
