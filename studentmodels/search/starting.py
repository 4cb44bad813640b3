"""The model that a search starts from when none is named."""

from collections.abc import Callable, Mapping

import numpy as np

from studentmodels.errors import InputError
from studentmodels.fitted import fit_afm
from studentmodels.kc_model import NO_KC, KCModel
from studentmodels.kc_sets import SINGLE_KC, single_kc_model
from studentmodels.log import Log, Outcome
from studentmodels.search.factors import names_single_steps


def choose_start(
    log: Log, criterion: str, scores: Mapping[str, float], has_time: Callable[[], bool]
) -> KCModel:
    """The best of the models that cover most rows. Those with no known score are fitted while time lasts."""
    graded, steps = log.column("outcome") <= Outcome.HINT.value, log.column("step")
    groups: dict[tuple[int, bytes], list[KCModel]] = {}
    for model in log.kc_models.values():
        if len(model.kcs) > 1 and not names_single_steps(log, model):
            covered = graded & (model.row_sets(steps) != NO_KC)
            if rows := int(np.count_nonzero(covered)):
                groups.setdefault((rows, np.packbits(covered).tobytes()), []).append(model)
    if not groups:
        return log.kc_models.get(SINGLE_KC) or single_kc_model(log.steps)
    models = groups[max(groups, key=lambda group: (group[0], len(groups[group])))]
    known = {model.name: scores[model.name] for model in models if scores.get(model.name) is not None}
    for model in models:
        if len(models) > 1 and model.name not in known and has_time():
            try:
                known[model.name] = fit_afm(log, model)[1][criterion]
            except InputError:  # Past the solver's limits, which is no reason to refuse the other models.
                continue
    return min(models, key=lambda model: known.get(model.name, np.inf))
