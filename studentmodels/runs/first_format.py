"""Reads estimates in format 1, which holds AFM, PFA or IFA by position. Stored files never change."""

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from studentmodels.fitting.contract import Tables
from studentmodels.fitting.design import Design
from studentmodels.fitting.figures import Figures
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.fitting.scoring import UnitErrors
from studentmodels.models.logistic.family import AFM, IFA, PFA, training_logit

_SCHEMES = ("student", "item", "unstratified", "student_step")


def fits(stored: NpzFile, figures: Figures, design: Design | None) -> list[tuple[str, Tables]]:
    """The full fit and then the folds', each with what it held out."""
    kind = next(each for each in (AFM, PFA, IFA) if each.name == figures.statistical_model)
    assert figures.parameters
    assert figures.kcs
    width = (figures.parameters - figures.students * kind.has_proficiencies) // figures.kcs
    students = len(stored["student_observations"])

    def tables(parameters: NDArray[np.float64], logit: float) -> Tables:
        columns = parameters[:-students].reshape(-1, width).T
        return {
            "kcs": dict(zip(("intercept", *kind.slopes), columns, strict=False)),
            "students": {"proficiency": parameters[-students:]},
            "overall": {"logit": np.array([logit])},
        }

    found = [("", tables(stored["parameters"], np.nan))]
    for name, by_fold in zip(_SCHEMES, stored["fold_parameters"], strict=True):
        scheme = SCHEMES[name]
        for fold in np.flatnonzero(~np.isnan(by_fold).all(axis=1)).tolist():
            # The file lacks the training rows' success rate.
            logit = (
                training_logit(design, scheme.hold_out(design, figures.seed).training(fold))
                if design
                else np.nan
            )
            found.append((scheme.held_out, tables(by_fold[fold], logit)))
    return found


def errors(stored: NpzFile, scheme: str) -> UnitErrors | None:
    if scheme == "item":
        has_steps = "step_observations" in stored
        return UnitErrors(stored["step_squared_errors"], stored["step_observations"]) if has_steps else None
    if scheme not in _SCHEMES:
        return None
    squared = stored["student_squared_errors"][_SCHEMES.index(scheme)]
    return None if np.isnan(squared).all() else UnitErrors(squared, stored["student_observations"])
