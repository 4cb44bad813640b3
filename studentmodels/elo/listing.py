"""The leaderboard of a study's variants."""

from collections.abc import Iterable

import pyarrow as pa

from studentmodels.elo.protocols import METRICS
from studentmodels.errors import InputError
from studentmodels.models.elo.variants import DOMAINS, TIME_MODELS
from studentmodels.ranking.leaderboard import Column, Row

_COLUMNS = (
    Column("domain", "Domain model", "How a student's skill is divided among items."),
    Column("time", "Time model", "How an answer's response time changes what is learned from it."),
    Column("skips", "Skips", "Whether a run of skips lowers the next prediction."),
    Column(
        "rmse",
        "RMSE",
        "Error against correctness; lower is better. Compare it only within a time model.",
        4,
        -1,
    ),
    Column(
        "rmse_ternary",
        "Ternary RMSE",
        "Error against 0 for wrong, ½ for slow, 1 for fast; lower is better. Compare within a time model.",
        4,
        -1,
    ),
    Column(
        "auc", "AUC", "How well predictions rank correct answers above wrong ones; higher is better.", 4, 1
    ),
)
ELO_LISTING = {column.field: column for column in _COLUMNS}
DEFAULT_ELO_ORDERING = "-auc"


def order_rows(rows: Iterable[Row], ordering: str = DEFAULT_ELO_ORDERING) -> list[Row]:
    """Copies with `group` and `rank`. Time models predict different things, so by RMSE each is a group.

    Optimistic rows have no rank, and come last in their group.
    """
    field = ordering.removeprefix("-")
    if field not in ELO_LISTING:
        raise InputError(f"Cannot order by “{ordering}”. Choose from: {', '.join(ELO_LISTING)}.")
    merit = ELO_LISTING[field] if ELO_LISTING[field].best else ELO_LISTING["auc"]
    listed: list[Row] = [row | {"group": row["time"] if field.startswith("rmse") else None} for row in rows]
    ranked = [row for row in listed if not row["optimistic"]]
    for row in listed:
        rivals = [each[merit.field] for each in ranked if each["group"] == row["group"]]
        known = row[merit.field] is not None and not row["optimistic"]
        row["rank"] = (
            1 + sum(merit.best * (each - row[merit.field]) > 0 for each in rivals) if known else None
        )
    names = {"domain": DOMAINS, "time": TIME_MODELS}
    listed.sort(key=lambda row: row["rank"] or 0)
    listed.sort(
        key=lambda row: names[field].index(row[field]) if field in names else row[field] or 0,
        reverse=ordering != field,
    )
    return sorted(listed, key=lambda row: (TIME_MODELS.index(row["group"] or "none"), row["optimistic"]))


def mark_of(row: Row) -> str:
    """What follows the name of a row's domain model wherever people read it."""
    return " (optimistic)" if row["optimistic"] else " (baseline)" if row["baseline"] else ""


def rows_table(rows: list[Row]) -> pa.Table:
    """In one order of columns, whatever the order of the rows' keys."""
    metrics = [f"{name}{end}" for name in (*METRICS, "auc_gap") for end in ("", "_low", "_high")]
    fields = ["rank", "variant", "domain", "time", "skips", *metrics, "told_apart", "alpha", "beta"]
    fields += ["runs_at_bound", "baseline", "optimistic"]
    return pa.Table.from_pylist(rows).select(fields)
