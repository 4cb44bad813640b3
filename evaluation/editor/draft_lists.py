"""A draft's KCs and steps, searched, sorted and paged, so that an answer is small whatever the model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evaluation.web.pagination import Pagination
from studentmodels import InputError
from studentmodels.data.kc_model import NO_KC
from studentmodels.data.kc_sets import step_kc_pairs
from studentmodels.editing.drafts import Draft
from studentmodels.support.coded import Coded
from studentmodels.support.wording import quoted

KC_ORDERINGS = ("name", "steps", "observations", "misfit")
STEP_ORDERINGS = ("position", "name", "problem", "observations", "error_rate", "predicted", "residual")
PAGE_SIZE = 50
_LONGEST_TEXT = 1000


def kc_page(
    draft: Draft, search: str = "", ordering: str = "-misfit", offset: int = 0, limit: int = PAGE_SIZE
) -> dict[str, Any]:
    return _page(draft.kcs.filter(_containing(search, [draft.kcs["name"]])), ordering, offset, limit)


def step_page(
    draft: Draft,
    fields: Mapping[str, Coded],
    step_texts: pa.Array,
    kc: str | None,
    *,
    search: str = "",
    values: Mapping[str, str] | None = None,
    without_kc: bool = False,
    ordering: str = "-residual",
    offset: int = 0,
    limit: int = PAGE_SIZE,
    positions: bool = False,
) -> dict[str, Any]:
    """With `positions`, the answer also lists those of all the matching steps."""
    model, table = draft.fitted.kc_model, draft.steps
    texts = {name: field.texts() for name, field in fields.items()}
    names = (table[column] for column in ("name", "problem", "hierarchy"))
    kept = _containing(search, [*names, step_texts.fill_null(""), *texts.values()])
    for name, value in (values or {}).items():
        if name not in fields:
            raise InputError(
                f"Steps have no field {quoted(name)}. Their fields are: {', '.join(fields) or 'none'}."
            )
        kept &= fields[name].equals(value)
    if without_kc:
        kept &= model.assigned == NO_KC
    if kc is not None:
        steps, kcs = step_kc_pairs(model)
        kept &= np.isin(np.arange(len(table)), steps[kcs == model.kcs.index(kc)])
    page = _page(table.filter(kept), ordering, offset, limit)
    for row in page["results"]:
        row["text"] = shortened(step_texts[row["position"]].as_py())
        row["values"] = {name: column[row["position"]].as_py() for name, column in texts.items()}
    return page | {"positions": np.flatnonzero(kept).tolist() if positions else None}


def shortened(text: str | None) -> str | None:
    return text if text is None or len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"


def _containing(search: str, columns: Sequence[pa.Array | pa.ChunkedArray]) -> NDArray[np.bool_]:
    if not search:
        return np.ones(len(columns[0]), np.bool_)
    return np.any(
        [np.asarray(pc.match_substring(each, search, ignore_case=True)) for each in columns], axis=0
    )


class _DraftPagination(Pagination):
    def get_offset(self, request: Any) -> int:
        """An offset past the end gives the last page, since an edit may have shortened the list."""
        offset, limit, count = self.query["offset"], self.query["limit"], self.count or 0
        return offset if offset < count else max(count - 1, 0) // limit * limit


def _page(table: pa.Table, ordering: str, offset: int, limit: int) -> dict[str, Any]:
    key = table[ordering.removeprefix("-")]
    order = pc.array_sort_indices(
        pc.utf8_lower(key) if pa.types.is_string(key.type) else key,
        order="descending" if ordering.startswith("-") else "ascending",
    )
    pagination = _DraftPagination({"offset": offset, "limit": limit})
    rows = table.take(order.take(pagination.places(len(table)))).to_pylist()
    return {"count": pagination.count, "offset": pagination.offset, "results": rows}
