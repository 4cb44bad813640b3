"""What differs between two versions of a log, and between a KC model's values on them."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy.special import ndtr

from studentmodels.data.kc_sets import steps_without_kc
from studentmodels.data.log import Log
from studentmodels.ranking.uncertainty import SIGNIFICANCE, holm
from studentmodels.runs.learning import UNTESTED
from studentmodels.runs.values import ModelValues
from studentmodels.support.grouping import Integers
from studentmodels.versions.appending import new_rows

_VALUES = ["kc", "learning", "intercept", "intercept_se"]


def log_changes(earlier: Log, later: Log) -> dict[str, dict[str, int]]:
    """For `students`, `steps` and `rows`: how many there were `before` and `after`, `new` and `gone`."""
    are_new = {
        "students": _not_among(later.students, earlier.students),
        "steps": _not_among(later.step_keys(), earlier.step_keys()),
        "rows": new_rows(earlier, later),
    }
    changes = {}
    for part, is_new in are_new.items():
        before, after, new = len(getattr(earlier, part)), len(is_new), int(np.count_nonzero(is_new))
        changes[part] = {"before": before, "after": after, "new": new, "gone": before + new - after}
    return changes


def new_steps_without_kc(earlier: Log, later: Log) -> dict[str, Integers]:
    """By each of the later log's KC models that has some, their positions in `later.steps`."""
    is_new = _not_among(later.step_keys(), earlier.step_keys())
    bare = {name: steps_without_kc(model, later) for name, model in later.kc_models.items()}
    return {name: steps[is_new[steps]] for name, steps in bare.items() if is_new[steps].any()}


def kc_changes(earlier: ModelValues, later: ModelValues) -> pd.DataFrame:
    """The KCs of both whose verdict on learning or whose `difficulty` moved, by AFM's values.

    The intercepts are tested as if the versions shared no row. Shared rows only make them more alike, so
    the test errs towards saying nothing.
    """
    both = earlier.kcs[_VALUES].merge(later.kcs[_VALUES], on="kc", suffixes=("_before", "_after"))
    change = both["intercept_after"] - both["intercept_before"]
    scores = (change / np.hypot(both["intercept_se_before"], both["intercept_se_after"])).dropna()
    moved = scores.index[np.array(holm(list(2 * ndtr(-scores.abs())))) <= SIGNIFICANCE]
    both["difficulty"] = np.where(both.index.isin(moved), np.where(change < 0, "harder", "easier"), "")
    verdicts = both[["learning_before", "learning_after"]]
    has_new_verdict = (verdicts.nunique(axis=1) > 1) & (verdicts != UNTESTED).all(axis=1)
    return both[has_new_verdict | (both["difficulty"] != "")].reset_index(drop=True)


def _not_among(names: Any, others: Any) -> Any:
    return ~pc.is_in(names, others).to_numpy(zero_copy_only=False)
