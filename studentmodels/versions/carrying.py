"""Carries the KC models of two logs over to the log that is made from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.kc_sets import BUILT_IN_MODELS, UNIQUE_STEP, assign_rows, by_step, model_from_pairs
from studentmodels.data.log import Log
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers


@dataclass(frozen=True, eq=False)
class Source:
    log: Log
    step: Integers
    row: Integers
    """Where each step and row of the new log stands in this one, or -1."""


def spelled_as_in(log: Log, models: Mapping[str, KCModel]) -> dict[str, KCModel]:
    """Where a heading changed only its letter case, its model takes the name that it has in the log."""
    unclaimed = {name.casefold(): name for name in log.kc_models if name not in models}
    names = [name if name in log.kc_models else unclaimed.pop(name.casefold(), name) for name in models]
    return {name: replace(model, name=name) for name, model in zip(names, models.values(), strict=True)}


def carried_models(made: Log, earlier: Source, later: Source) -> dict[str, KCModel]:
    """By name. A model may be left with no KCs, if all of its steps have gone."""
    models = {}
    for name in {**earlier.log.kc_models, **later.log.kc_models}:
        sources = [each for each in (later, earlier) if name in each.log.kc_models]
        if name in BUILT_IN_MODELS and not _is_the_files_own(name, earlier, later):
            models[name] = BUILT_IN_MODELS[name](made.steps)
        else:
            found = any(each.log.kc_models[name].found_by_search for each in sources)
            models[name] = replace(_merged(name, made, sources), found_by_search=found)
    return models


def _merged(name: str, made: Log, sources: list[Source]) -> KCModel:
    """The first source that gives KCs wins."""
    models = [each.log.kc_models[name] for each in sources]
    of_steps = [by_step(model, each.log)[0] for model, each in zip(models, sources, strict=True)]
    step_sets = [_at(model.assigned, each.step) for model, each in zip(of_steps, sources, strict=True)]
    if all(model.by_step for model in models):
        return _first_given(name, of_steps, step_sets)
    row_steps = made.column("step")
    row_sets = [
        _at(model.row_sets(each.log.column("step")), each.row)
        for model, each in zip(models, sources, strict=True)
    ]
    # A row stays without a KC if its own file left it blank, yet gave KCs to other rows of its step.
    is_blank = np.logical_or.reduce(
        [(each.row >= 0) & (sets[row_steps] != NO_KC) for each, sets in zip(sources, step_sets, strict=True)]
    )
    fallbacks = [np.where(is_blank, NO_KC, sets[row_steps]) for sets in step_sets]
    merged = _first_given(name, [*models, *of_steps], [*row_sets, *fallbacks])
    return assign_rows(merged, merged.assigned, row_steps, len(made.steps))


def _at(sets: Integers, places: Integers) -> Integers:
    return np.append(sets, NO_KC)[places]


def _first_given(name: str, models: list[KCModel], assigned: list[Integers]) -> KCModel:
    """A model with, at each place, the KCs of the first of `models` that has some there."""
    chosen, count, owners, kcs = np.full(len(assigned[0]), NO_KC), 0, [], []
    for model, sets in zip(models, assigned, strict=True):
        chosen = np.where((chosen == NO_KC) & (sets != NO_KC), sets + count, chosen)
        sizes = np.diff(model.set_starts)
        owners.append(count + np.repeat(np.arange(len(sizes)), sizes))
        kcs.append(Coded(model.set_kcs, pa.array(model.kcs, pa.string())))
        count += len(sizes)
    is_used = np.bincount(chosen[chosen != NO_KC], minlength=count) > 0
    owner = np.concatenate(owners)
    used = model_from_pairs(name, count, owner[is_used[owner]], Coded.concatenate(kcs)[is_used[owner]])
    return replace(used, assigned=_at(used.assigned, chosen).astype(np.int32))


def _is_the_files_own(name: str, earlier: Source, later: Source) -> bool:
    """Whether both files came with a built-in model that groups steps in some way of its own, and agree.

    DataShop's Unique-step leaves out rare steps, so building it again would not give the whole file's board.
    """
    names = []
    for source in (earlier, later):
        model = source.log.kc_models.get(name)
        if model is None or not model.by_step or model.kcs == BUILT_IN_MODELS[name](source.log.steps).kcs:
            return False
        names.append(
            np.array([*map("\0".join, model.set_names()), ""], object)[_at(model.assigned, source.step)]
        )
    old, new = names
    shared = (old != "") & (new != "")
    # Two exports may each number their KCs from 1.
    reused = (set(old) & set(new)) - set(old[shared]) - {""}
    return bool((old[shared] == new[shared]).all()) and not (
        reused and name == UNIQUE_STEP and _are_unique(old, new)
    )


def _are_unique(*names: np.ndarray) -> bool:
    return all(len(set(each[each != ""])) == np.count_nonzero(each != "") for each in names)
