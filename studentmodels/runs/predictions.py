"""Each row's held-out prediction, from the fit that left its fold out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from studentmodels.data.kc_model import NestedPredictions
from studentmodels.errors import InputError
from studentmodels.fitting.design import Design
from studentmodels.fitting.folds import FOLDS, NEVER_HELD_OUT
from studentmodels.fitting.schemes import SCHEMES, UNSEEN_STEPS, Scheme
from studentmodels.models import AFM
from studentmodels.runs.estimates import Estimates
from studentmodels.runs.full_fit import FullFit


def nested_predictions(
    estimates: Estimates, design: Design, scheme: Scheme, seed: int
) -> NestedPredictions | None:
    """A found model's own, where they are of these rows, folds and student model."""
    nested = design.model.nested if design.model else None
    applies = scheme is UNSEEN_STEPS and estimates.student_model is AFM
    return (
        nested
        if applies and nested and (nested.fingerprint, nested.seed) == (design.fingerprint, seed)
        else None
    )


def held_out_chances(estimates: Estimates, design: Design, scheme: Scheme, seed: int) -> NDArray[np.float64]:
    """In the order of the design's rows, with NaN for a row that no fit left out."""
    if nested := nested_predictions(estimates, design, scheme, seed):
        return nested.predicted.copy()
    hold_out, fits = scheme.hold_out(design, seed), estimates.folds.get(scheme.held_out, [])
    together = getattr(estimates.student_model, "predict_together", None)
    if together and hold_out.tests_every_row and len(fits) == FOLDS:
        rows = np.arange(len(design), dtype=np.uint32)
        return _checked(together(fits, design, rows, hold_out.fold_of_row, scheme.adapts), rows, estimates)
    predicted = np.full(len(design), np.nan)
    for rows, fit in zip(hold_out.test_rows(), fits, strict=False):
        predicted[rows] = _checked(fit.predict(design, rows, scheme.adapts), rows, estimates)
    return predicted


def fold_numbers(folds: NDArray[np.uint8]) -> NDArray[np.int64]:
    """For files, where −1 marks a row that every fit trains on."""
    return np.where(folds == NEVER_HELD_OUT, -1, folds.astype(np.int64))


def prediction_columns(design: Design, estimates: Estimates, seed: int) -> dict[str, NDArray[Any]]:
    """`fitted`, and each scheme's `fold_…` and `held_out_…`, in the order of the design's rows."""
    whole = FullFit(design=design, student_model=estimates.student_model, fitted=estimates.whole)
    columns: dict[str, NDArray[Any]] = {"fitted": whole.predicted}
    for name, scheme in SCHEMES.items():
        columns[f"fold_{name}"] = fold_numbers(scheme.hold_out(design, seed).fold_of_row)
        columns[f"held_out_{name}"] = held_out_chances(estimates, design, scheme, seed)
    return columns


def _checked(predicted: ArrayLike, rows: NDArray[np.uint32], estimates: Estimates) -> NDArray[np.float64]:
    chances = np.asarray(predicted, np.float64)
    if chances.shape != rows.shape or not 0 <= chances.min() <= chances.max() <= 1:
        label = estimates.student_model.traits.label
        raise InputError(f"{label}'s `predict` must give a chance from 0 to 1 for each row that it is asked.")
    return chances
