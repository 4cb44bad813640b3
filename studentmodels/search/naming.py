"""Turns a partition back into a KC model, with names that say how each KC was made."""

import re
from collections.abc import Collection, Sequence
from itertools import count

import numpy as np
import pyarrow as pa

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import model_from_pairs
from studentmodels.editing.edits import describe_edit
from studentmodels.search.partitions import Partition, Space
from studentmodels.search.results import Found, Move
from studentmodels.support.coded import Coded

_LONGEST_NAME, _LONGEST_PART = 100, 48
_FIGURES = ("kcs", "observations", "parameters", "log_likelihood", "aic", "bic", "converged")


def unused_model_names(taken: Collection[str], wanted: int) -> list[str]:
    in_use = {name.casefold() for name in taken}
    free = (name for number in count(1) if (name := f"Search-{number}").casefold() not in in_use)
    return [next(free) for _ in range(wanted)]


def name_partition(space: Space, partition: Partition, name: str, criterion: str) -> Found:
    """Replays the moves from the start, whose KCs keep their names for as long as they last."""
    path = [partition]
    while path[-1].parent:
        path.append(path[-1].parent)
    names, moves = list(space.start.kcs), []
    for child in reversed(path[:-1]):
        moves.append(_name_move(space, child, names, criterion))
        names = [kc for kc in names if kc not in moves[-1].before] + list(moves[-1].after)
    figures = {figure: partition.figures[figure] for figure in _FIGURES}
    return Found(_model(space, partition, name, names), moves=tuple(moves), **figures)


def _name_move(space: Space, child: Partition, names: Sequence[str], criterion: str) -> Move:
    assert child.parent
    assert child.change
    before = tuple(names[kc] for kc in child.change.kcs)
    if len(before) == 1:
        factor = space.factors.listed[child.change.factor]
        name = _unused(_joined(before[0], "×", factor.label), names)
        edit = {"op": "split", "kc": before[0], "steps": child.kcs[-1].steps.tolist(), "name": name}
        sentence, after = f"{describe_edit(edit)}, by {factor.description}.", [before[0], name]
    else:
        name = _unused(_joined(before[0], "+", before[1]), names)
        edit = {"op": "merge", "kcs": list(before), "name": name}
        sentence, after = f"{describe_edit(edit)}.", [name]
    gain = child.parent.figures[criterion] - child.figures[criterion]
    return Move(sentence, edit, before, tuple(after), gain, child.figures["aic"], child.figures["bic"])


def _joined(left: str, sign: str, right: str) -> str:
    parts = [_plain(left), _plain(right)]
    if sum(map(len, parts)) > _LONGEST_NAME:
        parts = list(map(_shortened, parts))
    if sign == "×":
        parts = [f"({part})" if _is_sum(part) else part for part in parts]
    return f" {sign} ".join(parts)


def _is_sum(name: str) -> bool:
    return any(
        name.count("(", 0, at.start()) == name.count(")", 0, at.start()) for at in re.finditer(r" \+ ", name)
    )


def _plain(name: str) -> str:
    """On one line, and without the `~` that KC model files reserve."""
    return " ".join("".join(each if each.isprintable() else " " for each in name).replace("~", "-").split())


def _shortened(name: str) -> str:
    """The last whole terms that fit, since the latest moves are what set a KC apart from its relatives."""
    if len(name) <= _LONGEST_PART:
        return name
    for sign in re.finditer(r" [×+] ", name):
        tail = name[sign.end() :]
        if len(tail) <= _LONGEST_PART and tail.count("(") == tail.count(")"):
            return f"…{tail.lstrip('…')}"
    return f"…{name[-_LONGEST_PART:].lstrip('… ')}"


def _unused(name: str, names: Sequence[str]) -> str:
    name = name.strip()
    return name if name not in names else next(new for n in count(2) if (new := f"{name} #{n}") not in names)


def _model(space: Space, partition: Partition, name: str, names: Sequence[str]) -> KCModel:
    steps = [kc.steps for kc in partition.kcs]
    kcs = Coded(np.repeat(np.arange(len(steps)), list(map(len, steps))), pa.array(names, pa.string()))
    return model_from_pairs(name, len(space.tags), np.concatenate(steps), kcs)
