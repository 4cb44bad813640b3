"""A fit's parameters by KC and by student, as people read them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from studentmodels.errors import InputError
from studentmodels.fitting.contract import Table, Tables
from studentmodels.fitting.design import rows_by_kc
from studentmodels.runs.full_fit import FullFit
from studentmodels.runs.learning import learning_evidence

WITHHELD = "withheld"
STATUSES = {
    "estimated": "The data determine it.",
    "held at 0": "The best slope would be negative, which AFM does not allow.",
    "at lower bound": "The best value is the least that the model allows.",
    "at upper bound": "The best value is the most that the model allows, such as BKT's 0.3 for a guess.",
    "+infinite": "No finite value: the fit improves without end as it grows, as when a KC is always correct.",
    "-infinite": "No finite value: the fit improves without end as it falls, as when a KC is never correct.",
    "not unique": "Many values fit equally well, as when a KC is never practised twice or is duplicated.",
    "undetermined": "The data do not fix it, as when a KC has one outcome, is never practised twice, or has "
    "opportunities that cannot be told from its steps.",
    WITHHELD: "Too few students practised this KC twice for this value to be shown.",
}


@dataclass(frozen=True, eq=False)
class ModelValues:
    kcs: pd.DataFrame
    """`kc`, `steps`, `observations`, and the model's parameters. It is empty if the model has none by KC."""
    students: pd.DataFrame
    """Likewise, with `student` and `observations`."""
    notes: tuple[str, ...]


def examined(fit: FullFit, thorough: bool = True) -> tuple[Tables, tuple[str, ...]]:
    """The fit's tables, and notes. A model that can `examine` them adds `_se` and `_status` columns."""
    examine = getattr(fit.fitted, "examine", None)
    tables, notes = examine(fit.design, thorough) if examine else (fit.fitted.tables(), ())
    if fit.design.has_one_outcome:
        tables = {name: _without_estimates(table) for name, table in tables.items()}
    return tables, notes


def _without_estimates(table: Table) -> Table:
    """With one outcome, a finite value comes from a penalty or a starting point, and not from the data."""
    table = dict(table)
    for name in [name for name in table if f"{name}_status" in table]:
        claimed = table[f"{name}_status"] == "estimated"
        table[f"{name}_status"] = np.where(claimed, "undetermined", table[f"{name}_status"])
        for column in table.keys() & {name, f"{name}_se"}:
            table[column] = np.where(claimed, np.nan, table[column])
    return table


def model_values(fit: FullFit, learning: Table | None = None) -> ModelValues:
    """A value that is infinite or not unique is NaN, and its status, one of `STATUSES`, says which.

    Where the model has a rate of learning, the `learning_evidence` comes first. `learning` spares its fit.
    """
    data, (tables, notes) = fit.design.data, examined(fit)
    if tables.keys().isdisjoint(["kcs", "students"]):
        label, names = fit.student_model.traits.label, ", ".join(tables)
        raise InputError(
            f"{label} has no parameters by KC or by student alone. Its run has the tables: {names}."
        )
    steps, observations = np.zeros((2, 0), np.int64)
    kcs: dict[str, Any] = {"kc": [], "steps": steps, "observations": observations}
    students: dict[str, Any] = {"student": [], "observations": observations}
    if "kcs" in tables:
        steps = np.bincount(fit.observed_pairs()[1], minlength=data.kcs)
        kcs = {"kc": fit.kc_model.kcs, "steps": steps, "observations": rows_by_kc(data)}
        if any(column.endswith(("slope", "slope_offset", "learn")) for column in tables["kcs"]):
            kcs |= learning or learning_evidence(fit.design)
        kcs |= tables["kcs"]
    if "students" in tables:
        observations = np.diff(data.student_starts).astype(np.int64)
        students = {
            "student": fit.log.students.to_pandas(),
            "observations": observations,
            **tables["students"],
        }
    return ModelValues(_observed(kcs), _observed(students), notes)


def _observed(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(columns).loc[columns["observations"] > 0].reset_index(drop=True)
