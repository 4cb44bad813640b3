"""The rows that two KC models share, which are the only ones that they can be compared on."""

from dataclasses import dataclass

import numpy as np

from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.kc_sets import assign_rows
from studentmodels.data.log import Log
from studentmodels.errors import InputError


@dataclass(frozen=True)
class Coverage:
    """Observations with a KC in model A, in model B, and in both."""

    a: int
    b: int
    shared: int

    @property
    def same_rows(self) -> bool:
        return self.a == self.b == self.shared


def coverage(log: Log, a: KCModel, b: KCModel) -> Coverage:
    in_a, in_b = log.covered_by(a), log.covered_by(b)
    return Coverage(*(int(np.count_nonzero(rows)) for rows in (in_a, in_b, in_a & in_b)))


def require_shared_rows(log: Log, a: KCModel, b: KCModel) -> None:
    if not coverage(log, a, b).shared:
        raise InputError(f"“{a.name}” and “{b.name}” share no observation, so they cannot be compared.")


def on_shared_rows(log: Log, a: KCModel, b: KCModel) -> tuple[KCModel, KCModel]:
    """Each model without the rows that the other leaves out. The log, and so its folds, stay the same."""
    require_shared_rows(log, a, b)
    steps = log.column("step")
    shared = (a.row_sets(steps) != NO_KC) & (b.row_sets(steps) != NO_KC)

    def restricted(model: KCModel) -> KCModel:
        return assign_rows(model, np.where(shared, model.row_sets(steps), NO_KC), steps, len(log.steps))

    return restricted(a), restricted(b)
