"""Rough costs of jobs, in seconds on one core. They only choose between the quick and the long queue."""

import numpy as np

from studentmodels.data.kc_model import NO_KC, KCModel

_ROWS_A_SECOND, _PAIRS_A_SECOND = 250_000, 1_000_000
_BYTES_PER_ROW, _PACKED_BYTES_PER_ROW = 100, 10


def cost_of_rows(rows: int | None) -> float:
    """For work that grows with a log's rows, at about the pace of a plain fit."""
    return (rows or 0) / _ROWS_A_SECOND


def cost_of_import(file_name: str, file_size: int) -> float:
    is_packed = file_name.lower().endswith((".gz", ".zip", ".xlsx", ".parquet"))
    return cost_of_rows(file_size // (_PACKED_BYTES_PER_ROW if is_packed else _BYTES_PER_ROW))


def cost_of_afm(rows: int, model: KCModel) -> float:
    """Each pair of KCs on a row adds to the work, so 100 KCs a step cost a thousand times as much as one."""
    sizes = np.diff(model.set_starts)[model.assigned[model.assigned != NO_KC]].astype(np.float64)
    pairs = float((sizes * (sizes - 1) / 2).mean()) if len(sizes) else 0
    return cost_of_rows(rows) + rows * pairs / _PAIRS_A_SECOND
