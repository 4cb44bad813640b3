"""A regression's effects and variances as tables, with slopes per opportunity."""

import numpy as np

from studentmodels.fitting.contract import Mask
from studentmodels.fitting.design import Design, rows_by_kc
from studentmodels.models.logistic.family import training_logit
from studentmodels.models.mixed.errors import ERROR_COLUMNS
from studentmodels.models.mixed.modes import Prior
from studentmodels.models.mixed.regression import Floats
from studentmodels.models.mixed.terms import practice_unit

_COLUMNS = {
    "students": ("proficiency", "slope_offset"),
    "steps": ("easiness",),
    "kcs": ("intercept_offset", "slope_offset"),
}
"""Of the random terms."""
_FIXED_COLUMNS = ("intercept", "slope")


def tables_of(data: Design, training: Mask, prior: Prior, effects: Floats) -> dict[str, dict[str, Floats]]:
    """A group with no training row has NaN, and so have the standard errors."""
    regression, units = prior.regression, np.array([1, practice_unit(data)])
    tables: dict[str, dict[str, Floats]] = {"overall": {}}
    for term in regression.terms:
        values = regression.by_group(term, effects) / units[: term.width]
        values[~_trained(data, training, term.name, len(values))] = np.nan
        names = _COLUMNS[term.name] if term.ridge is None else _FIXED_COLUMNS
        tables[term.name] = dict(zip(names, values.T, strict=False))
    if "overall" not in regression.spans:
        tables["overall"]["logit"] = np.array([training_logit(data, training)])
        tables["kcs"] |= dict.fromkeys(ERROR_COLUMNS, np.full(data.data.kcs, np.nan))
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
