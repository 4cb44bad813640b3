"""Rough costs of jobs, in seconds on one core. They only choose between the quick and the long queue."""

_ROWS_A_SECOND = 250_000
_BYTES_PER_ROW, _PACKED_BYTES_PER_ROW = 100, 10


def cost_of_rows(rows: int | None) -> float:
    """For work that grows with a log's rows, at about the pace of a plain fit."""
    return (rows or 0) / _ROWS_A_SECOND


def cost_of_import(file_name: str, file_size: int) -> float:
    is_packed = file_name.lower().endswith((".gz", ".zip", ".xlsx", ".parquet"))
    return cost_of_rows(file_size // (_PACKED_BYTES_PER_ROW if is_packed else _BYTES_PER_ROW))
