"""Turns a partition back into a KC model, with short names for its KCs and an account of each."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import pyarrow as pa

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import model_from_pairs
from studentmodels.data.small_groups import FEWEST_SHOWN
from studentmodels.editing.edits import FOUND_BY_SEARCH, describe_edit
from studentmodels.search.origins import Origin
from studentmodels.search.partitions import Partition, Space
from studentmodels.search.results import FinalKC, Found, Move
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers

LONGEST_NAME = 50
_ROOM_FOR_A_NUMBER = 4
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
    whole = zip(space.start.kcs, path[-1].kcs, strict=True)
    origins, moves = {kc: Origin.of_start(kc, held.steps) for kc, held in whole}, []
    for child in reversed(path[:-1]):
        moves.append(_make_move(space, child, origins, criterion))
    changed = {kc for move in moves for kc in move.after}
    final = (
        FinalKC(kc, held.steps.tolist(), origin.in_words(space), kc in changed)
        for (kc, origin), held in zip(origins.items(), partition.kcs, strict=True)
    )
    model = _model(space, partition, name, list(origins))
    return Found(
        replace(model, found_by_search=bool(moves) or space.start.found_by_search),
        moves=tuple(moves),
        final_kcs=tuple(sorted(final, key=lambda kc: (not kc.changed, kc.name.casefold()))),
        **{figure: partition.figures[figure] for figure in _FIGURES},
    )


def _make_move(space: Space, child: Partition, origins: dict[str, Origin], criterion: str) -> Move:
    """Also brings `origins` up to date. It has the parent's KCs in order, and then the child's."""
    assert child.parent
    assert child.change
    names = list(origins)
    before = tuple(names[kc] for kc in child.change.kcs)
    taken = [origins.pop(kc) for kc in before]
    if child.is_split:
        factor, steps = space.factors.listed[child.change.factor], child.kcs[-1].steps
        rest, moved = taken[0].split(steps, child.change.factor)
        stem = next(iter(_nameable(space, moved, steps)), "") if len(space.start.kcs) > 1 else ""
        label = factor.source if factor.label.casefold() == stem.casefold() else factor.label
        name = _unused(_joined(stem, "×", label), names)
        origins |= {before[0]: rest, name: moved}
        edit = {"op": "split", "kc": before[0], "steps": steps.tolist(), "name": name}
        how = f": {factor.steps_in_words}" if factor.steps_in_words else f", by {factor.description}"
        sentence, after = f"{describe_edit(edit)}{how}.", [before[0], name]
    else:
        merged = taken[0].merge(taken[1])
        name = _merged_name(space, child, before, merged, names)
        origins[name] = merged
        edit = {"op": "merge", "kcs": list(before), "name": name}
        sentence, after = f"{describe_edit(edit)}.", [name]
    gain = child.parent.figures[criterion] - child.figures[criterion]
    edit[FOUND_BY_SEARCH] = True
    return Move(sentence, edit, before, tuple(after), gain, child.figures["aic"], child.figures["bic"])


def _merged_name(
    space: Space, child: Partition, before: Sequence[str], merged: Origin, names: Sequence[str]
) -> str:
    steps, others = child.kcs[-1].steps, [name for name in names if name not in before]
    sources, count = _nameable(space, merged, steps), len(merged.sources)
    if count == 1:
        students, _, name = max(
            (space.students.on(side), len(side), kc) for side, kc in zip(child.sides, before, strict=True)
        )
        name = name if students >= _students_to_name(space, steps) else sources[0]
        return _unused(_clipped(name), others)
    if not sources:
        return _unused(f"{count} small KCs", others)
    all_fit = count == len(sources) and len(" + ".join(sources)) <= LONGEST_NAME
    return _unused(
        _joined(sources[0], "+", " + ".join(sources[1:]) if all_fit else f"{count - 1} more"), others
    )


def _nameable(space: Space, origin: Origin, steps: Integers) -> list[str]:
    """The start's KCs that a KC of these steps may be named after, the one that gave most steps first."""
    fewest, whole = _students_to_name(space, steps), {part.source: part.source_steps for part in origin.parts}
    return [source for source in origin.sources if space.students.on(whole[source]) >= fewest]


def _students_to_name(space: Space, steps: Integers) -> int:
    """How many students a KC of the start needs, before a KC of these steps may be named after it.

    The public sees the name of a KC that enough students met, so that name must not reveal a rare KC.
    """
    return FEWEST_SHOWN if space.students.on(steps) >= FEWEST_SHOWN else 0


def _joined(left: str, sign: str, right: str) -> str:
    """Joins two names within `LONGEST_NAME`. Each gets half the room, plus any that the other leaves."""
    left, right, room = _plain(left), _plain(right), LONGEST_NAME - 3
    if not left:
        return _clipped(right)
    right = _clipped(right, max(room - len(left), room // 2))
    return f"{_clipped(left, room - len(right))} {sign} {right}"


def _plain(name: str) -> str:
    """On one line, and without the `~` and the lone `.` that KC model files reserve."""
    name = " ".join("".join(each if each.isprintable() else " " for each in name).replace("~", "-").split())
    return "(.)" if name == "." else name


def _clipped(name: str, longest: int = LONGEST_NAME) -> str:
    """Shortens a name by cutting out its middle, since similar names tend to differ at their end."""
    name, tail = _plain(name), (longest - 1) // 2
    return name if len(name) <= longest else f"{name[: longest - 1 - tail].rstrip()}…{name[-tail:].lstrip()}"


def _unused(name: str, names: Sequence[str]) -> str:
    in_use = {each.casefold() for each in names}
    if name and name.casefold() not in in_use:
        return name
    stem = _clipped(name or "KC", LONGEST_NAME - _ROOM_FOR_A_NUMBER)
    return next(new for number in count(2) if (new := f"{stem} {number}").casefold() not in in_use)


def _model(space: Space, partition: Partition, name: str, names: Sequence[str]) -> KCModel:
    steps = [kc.steps for kc in partition.kcs]
    kcs = Coded(np.repeat(np.arange(len(steps)), list(map(len, steps))), pa.array(names, pa.string()))
    return model_from_pairs(name, len(space.tags), np.concatenate(steps), kcs)
