"""Refuses a draft whose fit could not be stopped in time, since a request stops only between its steps."""

import numpy as np
from scipy.sparse import csr_array

from studentmodels import InputError, KCModel, Log
from studentmodels.data.kc_model import NO_KC

MOST_PAIRS_ON_ROWS, MOST_PAIRS_IN_SETS, MOST_DIFFERENT_PAIRS = 500_000_000, 5_000_000, 100_000


def fittable(log: Log, model: KCModel) -> KCModel:
    """The model itself. The work of a fit grows with the pairs of KCs that share a step."""
    sizes = np.diff(model.set_starts).astype(np.int64)
    pairs, sets = sizes * (sizes - 1) // 2, model.row_sets(log.column("step"))
    if pairs.any():
        rows = np.bincount(sets[sets != NO_KC], minlength=len(sizes))
        _check((pairs * rows).sum(), MOST_PAIRS_ON_ROWS, "all rows")
        _check(pairs.sum(), MOST_PAIRS_IN_SETS, "the different sets of KCs")
        members = csr_array((np.ones(len(model.set_kcs), np.bool_), model.set_kcs, model.set_starts))
        different = ((members.T @ members).nnz - len(np.unique(model.set_kcs))) // 2
        _check(different, MOST_DIFFERENT_PAIRS, "the model, without repeats")
    return model


def _check(pairs: int, most: int, where: str) -> None:
    if pairs > most:
        raise InputError(
            f"This draft is too large to fit in the editor: {pairs:,} pairs of KCs share a step, counted "
            f"over {where}, and the limit is {most:,}. A saved or uploaded model is fitted in the background."
        )
