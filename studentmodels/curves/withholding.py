"""Curves and values without their small groups, which go before anything is summed."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.curves.entries import Entries, entries_of
from studentmodels.curves.points import Cells
from studentmodels.data.small_groups import showable_parts
from studentmodels.runs.full_fit import FullFit
from studentmodels.runs.values import WITHHELD, ModelValues
from studentmodels.support.grouping import Integers

Values = NDArray[np.float64] | None


def shown_entries(
    entries: Entries, measure: str, fewest: int, parts: Integers | None = None
) -> tuple[Entries, Values, NDArray[np.bool_] | slice]:
    """The entries on points with enough students to be shown, their values, and a mask that picks them.

    With `parts`, such as each entry's group or step, each part of a point must have enough. A student has
    one entry on a point, so entries count as students.
    """
    values = entries.values(measure)
    if fewest == 1:
        return entries, values, slice(None)
    cell = point = Cells(entries.kc, entries.earlier, len(entries.fitted.kc_model.kcs)).of_entry
    point_of_cell = np.arange(point.max(initial=-1) + 1)
    if parts is not None:
        # Parts keep a fixed order, so that every query hides the same one of two equal parts.
        width = int(parts.max(initial=0)) + 1
        cells, cell = np.unique(point * width + parts, return_inverse=True)
        point_of_cell = cells // width

    def enough(counted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return showable_parts(np.bincount(cell, counted), point_of_cell, fewest)[cell]

    keep = enough(np.ones(len(cell), np.bool_))
    if values is not None:
        has_mean = enough(~np.isnan(values))
        if measure in ("correct_duration", "error_duration"):
            # Subtracting these from all the durations would reveal those of the other outcome.
            others = np.isnan(values) & ~np.isnan(entries.values("duration"))  # type: ignore[arg-type]
            has_mean &= enough(others) | (np.bincount(cell, others) == 0)[cell]
        values = np.where(has_mean, values, np.nan)[keep]
    return entries.where(keep), values, keep


def thin_parameters(fitted: FullFit, fewest: int) -> dict[str, NDArray[np.bool_]]:
    """For each parameter, a mask of the KCs where it rests on some students, but fewer than `fewest`.

    A fit names in its `support` the parameters that only some of a KC's rows inform, such as a slope.
    """
    support, entries = getattr(fitted.fitted, "support", None), entries_of(fitted)
    informing = support(fitted.design) if support else {}
    students = {name: entries.where(kept).students_by_kc() for name, kept in informing.items()}
    return {name: (count > 0) & (count < fewest) for name, count in students.items()}


def has_few_repeaters(fitted: FullFit, fewest: int) -> NDArray[np.bool_]:
    """For each KC, whether some students, but too few, met it again."""
    entries = entries_of(fitted)
    again = entries.where(entries.earlier > 0).students_by_kc()
    return (again > 0) & (again < fewest)


def without_small_groups(values: ModelValues, fitted: FullFit, fewest_students: int) -> ModelValues:
    """The values without any student's, and without any KC or slope that rests on too few students."""
    kcs = values.kcs.copy()
    if len(kcs):
        students = entries_of(fitted).students_by_kc()
        listed = students > 0
        for name, thin in thin_parameters(fitted, fewest_students).items():
            kcs.loc[thin[listed], kcs.columns.intersection([name, f"{name}_se"])] = np.nan
            kcs.loc[thin[listed], f"{name}_status"] = WITHHELD
        if "learning" in kcs:
            thin = has_few_repeaters(fitted, fewest_students)[listed]
            kcs.loc[thin, ["learning", "learning_slope", "learning_slope_se"]] = WITHHELD, np.nan, np.nan
        kcs = kcs[students[listed] >= fewest_students].reset_index(drop=True)
    return ModelValues(kcs, values.students.head(0), values.notes)
