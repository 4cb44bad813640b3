"""A run's fits and errors, and the file that stores them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Any

import numpy as np
from numpy.lib.npyio import NpzFile

from studentmodels.errors import InputError
from studentmodels.fitting.contract import Fitted, StudentModel, Tables
from studentmodels.fitting.design import Design
from studentmodels.fitting.figures import Figures
from studentmodels.fitting.schemes import STUDENT
from studentmodels.fitting.scoring import UnitErrors
from studentmodels.models import student_model
from studentmodels.runs import first_format

FORMAT_VERSION = 2
_WHOLE = ""


@dataclass(frozen=True, eq=False)
class Estimates:
    """Everything needed to give a result's predictions and intervals again without fitting."""

    student_model: StudentModel
    whole: Fitted
    folds: Mapping[str, Sequence[Fitted]]
    """By what was held out, a fit for each of `HoldOut.folds`."""
    errors: dict[str, UnitErrors]
    """By scheme."""


def write_estimates(estimates: Estimates, file: IO[bytes]) -> None:
    """Each column of each table is one array, with all the fits end to end."""
    fits = [
        (_WHOLE, estimates.whole),
        *((held, fit) for held, each in estimates.folds.items() for fit in each),
    ]
    tables = [_needed(fit.tables(), held) for held, fit in fits]
    arrays = {"fits": np.array([held for held, _ in fits])}
    for name, table in tables[0].items():
        for column in table:
            parts = [each[name][column] for each in tables]
            arrays[f"tables/{name}/{column}"] = np.concatenate(parts)
        arrays[f"starts/{name}"] = np.cumsum([0, *map(len, parts)])
    write_errors(estimates.errors, file, arrays)


def write_errors(errors: Mapping[str, UnitErrors], file: IO[bytes], more: Mapping[str, Any] = {}) -> None:
    """They are all that an external analysis has."""
    arrays: dict[str, Any] = {f"errors/{name}": np.array(each) for name, each in errors.items()}
    np.savez(file, format_version=FORMAT_VERSION, **arrays, **more)


def load_estimates(
    file: IO[bytes], figures: Figures, design: Design | None = None, kind: StudentModel | None = None
) -> Estimates:
    """The folds' fits need the run's `design` to predict. `kind` is for a model that is not registered."""
    kind = kind or student_model(figures.statistical_model)
    with _opened(file) as stored:
        is_first = stored["format_version"] == 1
        fits = first_format.fits(stored, figures, design) if is_first else _fits(stored)
        errors = {name: each for name in figures.scores if (each := _errors(stored, name))}
    folds: dict[str, list[Fitted]] = {}
    for held, tables in fits[1:]:
        folds.setdefault(held, []).append(kind.load(tables))
    return Estimates(kind, kind.load(fits[0][1]), folds, errors)


def load_errors(file: IO[bytes], scheme: str) -> UnitErrors | None:
    """Reads no parameters, which are most of the file."""
    with _opened(file) as stored:
        return _errors(stored, scheme)


def _needed(tables: Tables, held_out: str) -> Tables:
    """A fit that predicts only new students needs no list about its own, which may be as long as the log."""
    return {
        name: {column: values[:0] for column, values in table.items()}
        if held_out == STUDENT.held_out and "student" in table
        else table
        for name, table in tables.items()
    }


def _opened(file: IO[bytes]) -> NpzFile:
    stored = np.load(file)
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError("These estimates were stored by a newer KCBoard. Upgrade to open them.")
    return stored


def _fits(stored: NpzFile) -> list[tuple[str, Tables]]:
    fits: list[tuple[str, Any]] = [(held, {}) for held in stored["fits"].tolist()]
    for key in stored:
        if key.startswith("tables/"):
            _, name, column = key.split("/", 2)
            values = stored[key]
            for (_, tables), (start, end) in zip(fits, pairwise(stored[f"starts/{name}"]), strict=True):
                tables.setdefault(name, {})[column] = values[start:end]
    return fits


def _errors(stored: NpzFile, scheme: str) -> UnitErrors | None:
    if stored["format_version"] == 1:
        return first_format.errors(stored, scheme)
    if f"errors/{scheme}" not in stored:
        return None
    squared, observations = stored[f"errors/{scheme}"]
    return UnitErrors(squared, observations.astype(np.int64))
