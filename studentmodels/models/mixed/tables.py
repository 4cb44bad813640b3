"""A regression's effects and variances as tables, with slopes per opportunity."""

import numpy as np

from studentmodels.fitting.contract import Mask
from studentmodels.fitting.design import Design, rows_by_kc
from studentmodels.models.mixed.modes import Prior
from studentmodels.models.mixed.regression import Floats
from studentmodels.models.mixed.terms import practice_unit

_COLUMNS = {
    "students": ("proficiency", "slope"),
    "steps": ("easiness",),
    "kcs": ("intercept", "slope"),
    "overall": ("intercept", "slope"),
}


def tables_of(data: Design, training: Mask, prior: Prior, effects: Floats) -> dict[str, dict[str, Floats]]:
    """A group with no training row has NaN."""
    regression, units = prior.regression, np.array([1, practice_unit(data)])
    tables: dict[str, dict[str, Floats]] = {"overall": {}}
    for term in regression.terms:
        values = regression.by_group(term, effects) / units[: term.width]
        values[~_trained(data, training, term.name, len(values))] = np.nan
        tables[term.name] = dict(zip(_COLUMNS[term.name], values.T, strict=False))
    for term, covariance in zip(regression.random, prior.covariances, strict=True):
        group, sds = term.name.removesuffix("s"), np.sqrt(covariance.diagonal())
        spread = dict(zip(("sd", "slope_sd"), sds / units[: term.width], strict=False))
        if term.width == 2:
            spread["correlation"] = np.clip(covariance[0, 1] / sds.prod(), -1, 1) if sds.all() else np.nan
        tables["overall"] |= {f"{group}_{name}": np.array([value]) for name, value in spread.items()}
    return tables


def _trained(data: Design, training: Mask, term: str, groups: int) -> Mask:
    if term == "overall":
        return np.ones(groups, np.bool_)
    if term == "kcs":
        return rows_by_kc(data.data, training) > 0
    return np.bincount((data.student if term == "students" else data.step)[training], minlength=groups) > 0
