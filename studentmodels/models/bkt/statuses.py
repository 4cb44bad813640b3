"""BKT's standard errors, and labels for the parameters that are no ordinary estimate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Table
from studentmodels.fitting.design import Design
from studentmodels.models.bkt.parameters import LEAST, MOST, NAMES
from studentmodels.models.bkt.tracing import gradient_and_information

_LEAST_PRESSURE, _LEAST_DENIED_GAIN = 0.01, 1e-5
_LEAST_INFORMATION = 1e-8
_LARGEST_ERROR = 10.0  # Past this, a parameter's whole range moves the log-likelihood by under 0.005.


def examine(data: Design, parameters: NDArray[np.float64]) -> Table:
    """A value that is not unique becomes NaN. Standard errors treat those that press on a bound as fixed."""
    size, fitted = parameters.shape[1], ~np.isnan(parameters)
    gradient, information = (np.nan_to_num(each) for each in gradient_and_information(data, parameters))
    lowest, highest = parameters <= LEAST, parameters >= MOST[:size]
    # A value can also lie on a bound by chance, at the end of a ridge of equally good ones.
    pressure = gradient * highest - gradient * lowest
    own = information.diagonal(axis1=1, axis2=2)
    free = (pressure < _LEAST_PRESSURE) | (pressure**2 < _LEAST_DENIED_GAIN * own)
    strengths, directions = np.linalg.eigh(information * free[:, :, np.newaxis] * free[:, np.newaxis])
    errors = np.sqrt((directions**2 / np.maximum(strengths, _LEAST_INFORMATION)[:, np.newaxis]).sum(axis=2))
    unique = fitted & ~(free & (errors > _LARGEST_ERROR))
    status = np.select(
        [~unique, lowest, highest], ["not unique", "at lower bound", "at upper bound"], "estimated"
    )
    values, errors = np.where(unique, parameters, np.nan), np.where(status == "estimated", errors, np.nan)
    examined: dict[str, Any] = {}
    for at, name in enumerate(NAMES[:size]):
        examined |= {name: values[:, at], f"{name}_se": errors[:, at], f"{name}_status": status[:, at]}
    return examined
