"""Which figures may compete. One is earned if KCBoard computed it, and no search used its outcomes.

Every page and download takes its ranks, marks and caveats from here. A row is `Figures.as_row()`.
"""

from collections.abc import Mapping
from typing import Any

from studentmodels.fitting.figures import EXTERNAL

FOUND_BY_SEARCH, SELF_REPORTED = "found by search", "self-reported"

_OPTIMISTIC = "A search chose this model, or one that it was made from, with these steps' outcomes"
_NESTED = (
    f"{_OPTIMISTIC}. Its figures on unseen steps come from repeating that search inside each item fold, and "
    "compete. The others are optimistic, and take no rank."
)
_NOT_NESTED = f"{_OPTIMISTIC}. Its figures are optimistic, and take no rank."
_UNCHECKED = (
    "These predictions were made elsewhere, and that their folds were held out cannot be checked. "
    "Their figures take no rank."
)


def mark_of(row: Mapping[str, Any]) -> str:
    """What goes with the row's name wherever it is shown. It is empty for most rows."""
    if row.get("statistical_model") == EXTERNAL:
        return SELF_REPORTED
    return FOUND_BY_SEARCH if row.get("found_by_search") else ""


def is_earned(row: Mapping[str, Any], field: str) -> bool:
    """Whether this figure of the row may be ranked. `field` is one such as `aic` or `rmse_item`."""
    return not mark_of(row) or (bool(row.get("nested")) and field.endswith("_item"))


def has_interval(row: Mapping[str, Any], field: str) -> bool:
    """Earned and self-reported RMSEs get an interval. None could allow for the optimism of a search."""
    return row[field] is not None and (is_earned(row, field) or mark_of(row) == SELF_REPORTED)


def caveat_of(row: Mapping[str, Any]) -> str:
    """What the mark means for the row's figures."""
    found = _NESTED if row.get("nested") else _NOT_NESTED
    return {"": "", SELF_REPORTED: _UNCHECKED, FOUND_BY_SEARCH: found}[mark_of(row)]
