"""Students by KCs, in bands wherever there are too many to draw one by one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from studentmodels.practice.report import PracticeReport

MOST_STUDENTS, MOST_KCS = 150, 50
"""That are drawn one by one."""
BANDS = 30


@dataclass(frozen=True, eq=False)
class Axis:
    """Students or KCs, ranked from the lowest mean mastery. Each band is a row or column of the map."""

    ranked: pd.Index
    """All of their numbers or names."""
    bands: list[range]
    """Of ranks."""


@dataclass(frozen=True, eq=False)
class HeatMap:
    students: Axis
    kcs: Axis
    mastery: NDArray[np.float64]
    """By band of students and band of KCs: the mean over what was practised, or NaN."""
    wheel_spinning: NDArray[np.int64]


def heat_map(report: PracticeReport, students: slice = slice(None), kcs: slice = slice(None)) -> HeatMap:
    """Of these ranks. An empty range stands for all."""
    table = report.mastery
    rows, row = _axis(table, "student_number", students, MOST_STUDENTS)
    columns, column = _axis(table, "kc", kcs, MOST_KCS)
    inside, shape = (row >= 0) & (column >= 0), (len(rows.bands), len(columns.bands))
    cell = (row * shape[1] + column)[inside]

    def total(values: pd.Series | None) -> NDArray[Any]:
        weights = None if values is None else values.to_numpy()[inside]
        return np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape)

    with np.errstate(invalid="ignore"):
        mastery = total(table["mastery"]) / total(None)
    return HeatMap(rows, columns, mastery, total(table["wheel_spinning"]).astype(np.int64))


def _axis(table: pd.DataFrame, key: str, window: slice, most: int) -> tuple[Axis, NDArray[np.int64]]:
    """With the band of each row of the table, or −1."""
    codes, names = pd.factorize(table[key], sort=True)
    order = np.argsort(np.bincount(codes, table["mastery"]) / np.bincount(codes), kind="stable")
    ranks = range(len(order))[window] or range(len(order))
    size = 1 if len(ranks) <= most else -(-len(ranks) // BANDS)
    band = np.full(len(order), -1)
    band[order[ranks.start : ranks.stop]] = np.arange(len(ranks)) // size
    return Axis(names[order], [ranks[at : at + size] for at in range(0, len(ranks), size)]), band[codes]
