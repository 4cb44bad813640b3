"""What a search starts from."""

from collections.abc import Callable, Mapping

import numpy as np

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import SINGLE_KC, by_step, single_kc_model
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.runs.full_fit import fit_afm
from studentmodels.search.clock import Clock
from studentmodels.search.factors import choose_factors, suits_by_default
from studentmodels.search.partitions import Space
from studentmodels.search.settings import SearchSettings
from studentmodels.support.wording import counted, quoted

_SHARE_TO_CHOOSE_A_START = 0.25


def prepare(
    log: Log, settings: SearchSettings, scores: Mapping[str, float], clock: Clock
) -> tuple[Space, list[str]]:
    """The space to search, and notes on it."""
    if settings.start is None:
        clock.allow(_SHARE_TO_CHOOSE_A_START)
        model = choose_start(log, settings.criterion, scores, clock.has_time)
        clock.allow(1.0)
    else:
        model = log.kc_model(settings.start)
    factors, notes = choose_factors(log, model.name, settings)
    start, changed = by_step(model, log)
    if changed:
        notes.append(
            f"The KCs of {quoted(model.name)} vary within steps. The search uses each step's commonest set, "
            f"which changes {counted(changed, 'row')}, so its figures may differ from the leaderboard's."
        )
    if joining := int(np.count_nonzero(log.covered_by(start) & ~log.covered_by(model))):
        notes.append(
            f"That gives a KC to {counted(joining, 'row')} that had none, so a model found here is ranked in "
            f"another group than {quoted(model.name)}."
        )
    return Space(log, start, factors), notes


def choose_start(
    log: Log, criterion: str, scores: Mapping[str, float], has_time: Callable[[], bool]
) -> KCModel:
    """The best of the models that cover most rows. Those with no known score are fitted while time lasts."""
    groups: dict[tuple[int, bytes], list[KCModel]] = {}
    for model in log.kc_models.values():
        if suits_by_default(log, model):
            covered = log.covered_by(model)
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
