"""Fitted parameters, and the file that stores them."""

from dataclasses import dataclass, fields
from typing import IO

import numpy as np
from numpy.typing import NDArray

from studentmodels.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Estimates:
    """Everything needed to give a result's predictions again without fitting.

    A vector of parameters has each KC's intercept and slopes in turn, in the KC model's order, and then each
    student's proficiency, in the log's order. A KC with no training rows has NaN.
    """

    parameters: NDArray[np.float64]
    fold_parameters: NDArray[np.float64]
    """By scheme and fold; all NaN for a fold that was not fitted."""
    student_observations: NDArray[np.int64]
    student_squared_errors: NDArray[np.float64]
    """Held-out, by scheme and student; NaN for a scheme with no figure."""


def write_estimates(estimates: Estimates, file: IO[bytes]) -> None:
    arrays = {field.name: getattr(estimates, field.name) for field in fields(Estimates)}
    np.savez(file, format_version=FORMAT_VERSION, **arrays)


def load_estimates(file: IO[bytes]) -> Estimates:
    with np.load(file) as stored:
        if stored["format_version"] != FORMAT_VERSION:
            raise InputError("These estimates were stored by a newer KCBoard. Upgrade to open them.")
        return Estimates(**{field.name: stored[field.name] for field in fields(Estimates)})
