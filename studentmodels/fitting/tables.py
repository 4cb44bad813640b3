"""A fit's parameters by name, which hold for any log, and by position, which hold for one."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from studentmodels.fitting.contract import Fitted, Tables
from studentmodels.fitting.design import Design

KEYS = {"kcs": "kc", "steps": "step", "students": "student"}
"""The tables with a row for each of the data's KCs, steps or students, and the column that names it."""


def names_in(data: Design, key: str) -> pd.Index:
    if key == "kc":
        return pd.Index(data.model.kcs if data.model else [], dtype=str)
    return pd.Index((data.log.step_keys() if key == "step" else data.log.students).to_pandas())


def by_name(tables: Tables, data: Design) -> dict[str, pd.DataFrame]:
    """Rows of which the fit knows nothing are left out."""
    named = {}
    for name, table in tables.items():
        frame = pd.DataFrame(dict(table))
        if name in KEYS:
            frame = frame.dropna(how="all").rename_axis(KEYS[name]).reset_index()
        for key in frame.columns.intersection(list(KEYS.values())):
            frame[key] = names_in(data, key).take(frame[key].to_numpy())
        named[name] = frame
    return named


def for_reading(fitted: Fitted, tables: Tables, data: Design) -> dict[str, pd.DataFrame]:
    """`by_name`, led by the fit's `row_names`: columns that say what a row is, and are never stored."""
    names = fitted.row_names(data) if hasattr(fitted, "row_names") else {}
    return by_name({name: {**names.get(name, {}), **table} for name, table in tables.items()}, data)


def by_position(named: Mapping[str, pd.DataFrame], data: Design) -> Tables:
    """Rows about names that the data lacks are left out."""
    tables = {}
    for name, frame in named.items():
        if name in KEYS:
            frame = frame.set_index(KEYS[name]).reindex(names_in(data, KEYS[name]))
        keys = frame.columns.intersection(list(KEYS.values()))
        frame = frame.assign(**{key: names_in(data, key).get_indexer(pd.Index(frame[key])) for key in keys})
        frame = frame[np.all(frame[keys].to_numpy() >= 0, axis=1)]
        tables[name] = {column: frame[column].to_numpy(copy=True) for column in frame.columns}
    return tables
