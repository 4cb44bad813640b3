"""Ways to group items into concepts and levels: KC models, and levels of the problem hierarchy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from studentmodels.data.hierarchy import level_names
from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.kc_sets import BUILT_IN_MODELS, model_from_lists
from studentmodels.data.log import Log
from studentmodels.runs.full_fit import fit_afm
from studentmodels.support.grouping import group_rows, sort_order

MOST_LEVELS = 10
_MOST_BRANCHES = 25


def hierarchy_models(log: Log) -> dict[str, KCModel]:
    """The levels that tell some steps apart, from the top."""
    levels = (
        model_from_lists(title, [[name] if name else [] for name in names.to_pylist()])
        for title, names in level_names(log.steps).items()
    )
    return {level.name: level for level in levels if len(level.kcs) > 1}


def with_levels(log: Log) -> Log:
    """A log in which the levels of the hierarchy can be named like KC models."""
    return replace(log, kc_models={**hierarchy_models(log), **log.kc_models})


def default_concepts(log: Log, aics: Mapping[str, float] | None) -> str | None:
    """Of the log's own KC models that cover most rows, the best by AIC. Else the lowest level."""
    covered = {model: int(np.count_nonzero(log.covered_by(model))) for model in _own_models(log)}
    widest = [model for model, rows in covered.items() if rows == max(covered.values()) > 0]
    if len(widest) > 1:
        known = aics or {}
        return min(widest, key=lambda each: known.get(each.name) or fit_afm(log, each)[1]["aic"]).name
    return widest[0].name if widest else next(reversed(hierarchy_models(log)), None)


def default_levels(log: Log, concepts: str | None) -> tuple[str, ...]:
    """The problem hierarchy. Else the concepts, below a coarser model that they nest in or above a finer."""
    if levels := hierarchy_models(log):
        return tuple(levels)[:MOST_LEVELS]
    if concepts is None:
        return ()
    chosen = log.kc_model(concepts)
    others = sorted(_own_models(log), key=lambda model: len(model.kcs))
    for other in reversed(others):
        if 2 * len(other.kcs) <= len(chosen.kcs) and _nests(log, chosen, other):
            return other.name, concepts
    for other in others:
        if 2 * len(chosen.kcs) <= len(other.kcs) <= len(log.steps) / 2 and _nests(log, other, chosen):
            return concepts, other.name
    return (concepts,)


def is_found(log: Log, name: str | None) -> bool:
    """Whether a grouping is a KC model that a search found."""
    return name is not None and name in log.kc_models and log.kc_models[name].found_by_search


def skill_tree(log: Log, levels: Sequence[KCModel], rows: Any, name: str = "All items") -> dict[str, Any]:
    """Nested `name`, `items`, `answers`, `students` and `children`. `more` counts the branches left out."""
    node: dict[str, Any] = {"name": name, "answers": len(rows), "children": [], "more": 0}
    node["items"] = group_rows(log.column("step")[rows]).count
    node["students"] = group_rows(log.column("student")[rows]).count
    if levels:
        level = levels[0]
        sets = level.assigned[log.column("step")[rows] if level.by_step else rows]
        order = sort_order(sets)
        branches = np.split(rows[order], np.flatnonzero(np.diff(sets[order])) + 1)
        named = [each for each in zip(np.unique(sets).tolist(), branches, strict=True) if each[0] != NO_KC]
        largest = sorted(named, key=lambda each: -len(each[1]))[: _MOST_BRANCHES if len(levels) < 3 else 8]
        for kc_set, branch in largest:
            kcs = level.set_kcs[level.set_starts[kc_set] : level.set_starts[kc_set + 1]]
            node["children"].append(
                skill_tree(log, levels[1:], branch, " + ".join(level.kcs[kc] for kc in kcs))
            )
        node["more"] = len(named) - len(largest)
    return node


def pruned_tree(node: dict[str, Any], fewest_students: int) -> dict[str, Any]:
    """Without the branches that have fewer students."""
    kept = [
        pruned_tree(each, fewest_students) for each in node["children"] if each["students"] >= fewest_students
    ]
    return node | {"children": kept, "more": node["more"] + len(node["children"]) - len(kept)}


def _own_models(log: Log) -> list[KCModel]:
    """The KC models that a default may pick. A found one has seen the held-out answers, so it may not."""
    return [
        model
        for name, model in log.kc_models.items()
        if name not in BUILT_IN_MODELS and len(model.kcs) > 1 and not model.found_by_search
    ]


def _sets(log: Log, model: KCModel) -> Any:
    return model.row_sets(log.column("step"))


def _nests(log: Log, fine: KCModel, coarse: KCModel) -> bool:
    return group_rows(_sets(log, fine), _sets(log, coarse)).count == group_rows(_sets(log, fine)).count
