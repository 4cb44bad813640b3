"""All that is taken away from a fit: its parameters, and the names of its steps and KCs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from studentmodels.data.kc_model import NO_KC
from studentmodels.data.kc_sets import by_step
from studentmodels.fitting.contract import Table, Tables
from studentmodels.runs.full_fit import FullFit

STEP_SCHEMA = pa.schema(
    {
        "hierarchy": pa.string(),
        "problem": pa.string(),
        "name": pa.string(),
        "levels": pa.list_(pa.struct({"title": pa.string(), "name": pa.string()})),
    }
)


@dataclass(frozen=True, eq=False)
class Contents:
    statistical_model: str
    kc_model: str | None
    columns: tuple[str, ...]
    """The optional columns that the student model reads and the log had."""
    kcs: tuple[str, ...]
    steps: pa.Table
    step_kcs: list[tuple[int, ...]]
    """Each step's positions in `kcs`. Where its rows differed, the commonest."""
    tables: Tables


def contents_of(fit: FullFit) -> Contents:
    log, model, fitted = fit.design.log, fit.design.model, fit.fitted
    if hasattr(fitted, "for_new_students"):
        fitted = fitted.for_new_students()
    step_kcs: list[tuple[int, ...]] = [()] * len(log.steps)
    if model:
        usual, positions = by_step(model, log)[0], {name: kc for kc, name in enumerate(model.kcs)}
        sets = [tuple(positions[name] for name in names) for names in usual.set_names()]
        step_kcs = [() if each == NO_KC else sets[each] for each in usual.assigned.tolist()]
    return Contents(
        fit.student_model.name,
        model.name if model else None,
        tuple(name for name in fit.student_model.traits.columns if name in log.rows.column_names),
        model.kcs if model else (),
        log.steps.select(STEP_SCHEMA.names).cast(STEP_SCHEMA),
        step_kcs,
        {name: _without_students(name, table) for name, table in fitted.tables().items()},
    )


def is_about_students(name: str, table: Table) -> bool:
    return name == "students" or "student" in table


def _without_students(name: str, table: Table) -> Table:
    rows = slice(0 if is_about_students(name, table) else None)
    return {column: np.array(values[rows]) for column, values in table.items()}
