"""Edits to a KC model. Each is a small JSON object, and names steps by their positions in `log.steps`."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import by_step, model_from_pairs, step_kc_pairs
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.reading.tables.limits import DEFAULT_LIMITS, Limits
from studentmodels.support.checkpoints import checkpoint
from studentmodels.support.coded import Coded
from studentmodels.support.wording import counted, quoted

Edit = Mapping[str, Any]

MOST_EDITS = 1000
FOUND_BY_SEARCH = "found_by_search"
"""An optional field, true in a search's moves and in suggested splits. It marks the edited model."""
_LONGEST_KC_NAME = 255
_MOST_NAMES_DESCRIBED = 5
_FIELDS = {
    "split": ("kc", "steps", "name"),
    "merge": ("kcs", "name"),
    "rename": ("kc", "name"),
    "set": ("kc", "steps"),
    "add": ("kc", "steps"),
    "remove": ("kc", "steps"),
    "assign": ("steps_by_kc",),
}
_LISTS = {"steps": (int, "step positions"), "kcs": (str, "KC names")}


def apply_edits(log: Log, model: KCModel, edits: Sequence[Edit], limits: Limits = DEFAULT_LIMITS) -> KCModel:
    """A new model. Where KCs vary within a step, the edits start from each step's commonest set."""
    if len(edits) > MOST_EDITS:
        raise InputError(f"A draft holds up to {MOST_EDITS:,} edits. Save it, and edit the saved model.")
    assignment = _Assignment(by_step(model, log)[0])
    for number, edit in enumerate(edits, 1):
        checkpoint()
        try:
            arguments = _checked_arguments(edit)
            getattr(assignment, edit["op"])(*arguments)
        except InputError as error:
            raise InputError(f"Edit {number}: {error}") from None
    edited = assignment.to_model(model.name)
    # A parent that was read under a higher limit can still be edited.
    if (most := edited.most_kcs_per_step) > max(limits.kcs_per_step, model.most_kcs_per_step):
        raise InputError(f"A step would have {most:,} KCs, more than the limit of {limits.kcs_per_step:,}.")
    return replace(
        edited,
        found_by_search=model.found_by_search or any(edit.get(FOUND_BY_SEARCH) for edit in edits),
        nested=model.nested if all(edit["op"] == "rename" for edit in edits) else None,
    )


def describe_edit(edit: Edit) -> str:
    """One that `apply_edits` has accepted, in words."""
    if edit["op"] == "assign":
        given = edit["steps_by_kc"]
        return f"Assigned {_listed(list(given))} to {counted(len(set().union(*given.values())), 'step')}"
    kc, name = quoted(edit.get("kc", "").strip()), quoted(edit.get("name", "").strip())
    steps = counted(len(set(edit.get("steps", ()))), "step")
    merged = _listed(list(dict.fromkeys(edit.get("kcs", ()))))
    return {
        "split": f"Split {steps} out of {kc} into {name}",
        "merge": f"Merged {merged} into {name}",
        "rename": f"Renamed {kc} to {name}",
        "set": f"Made {kc} the only KC of {steps}",
        "add": f"Added {kc} to {steps}",
        "remove": f"Removed {kc} from {steps}",
    }[edit["op"]]


def _listed(kcs: Sequence[str]) -> str:
    return ", ".join(map(quoted, kcs)) if len(kcs) <= _MOST_NAMES_DESCRIBED else counted(len(kcs), "KC")


def changed_kcs(before: KCModel, after: KCModel) -> list[str]:
    """The names, sorted, that have other steps in one model than in the other. Both are held by step."""
    names = Coded.of(pa.array(before.kcs + after.kcs, pa.string()))
    size, keys = len(before.assigned), []
    for model, codes in ((before, names.codes), (after, names.codes[len(before.kcs) :])):
        steps, kcs = step_kc_pairs(model)
        keys.append(codes[kcs].astype(np.int64) * size + steps)
    differing = np.setxor1d(keys[0], keys[1], assume_unique=True)
    return sorted(names.values.take(np.unique(differing // size)).to_pylist())


class _Assignment:
    """Pairs of a step and a KC, which may repeat. Each kind of edit is a method."""

    def __init__(self, model: KCModel) -> None:
        self.size = len(model.assigned)
        self.steps, self.kcs = step_kc_pairs(model)
        self.codes = {name: code for code, name in enumerate(model.kcs)}

    def to_model(self, name: str) -> KCModel:
        kcs = Coded(self.kcs, pa.array(list(self.codes), pa.string()))
        return model_from_pairs(name, self.size, self.steps, kcs)

    def split(self, kc: str, steps: Sequence[int], name: str) -> None:
        held, chosen = self._pairs_of([kc]), self._marked(steps)
        moved = held & chosen[self.steps]
        if strays := np.count_nonzero(chosen) - len(np.unique(self.steps[moved])):
            raise InputError(f"{quoted(kc)} is not a KC of {strays:,} of the chosen steps.")
        if np.array_equal(moved, held):
            raise InputError(f"These are all the steps of {quoted(kc)}. Choose fewer, or rename it.")
        self.kcs[moved] = self._unused_code(name)

    def merge(self, kcs: Sequence[str], name: str) -> None:
        if len(set(kcs)) < 2:
            raise InputError("A merge needs at least two KCs.")
        held = self._pairs_of(kcs)
        self.kcs[held] = self._code(name) if {name, name.strip()} & {*kcs} else self._unused_code(name)

    def rename(self, kc: str, name: str) -> None:
        held = self._pairs_of([kc])
        self.kcs[held] = self._unused_code(name)

    def set(self, kc: str, steps: Sequence[int]) -> None:
        self._drop(self._marked(steps)[self.steps])
        self.add(kc, steps)

    def add(self, kc: str, steps: Sequence[int]) -> None:
        code, lacking = self._code(kc), self._marked(steps)
        lacking[self.steps[self.kcs == code]] = False
        if not lacking.any():
            raise InputError(f"All of the chosen steps have {quoted(kc)} already.")
        added = np.flatnonzero(lacking)
        self.steps = np.append(self.steps, added)
        self.kcs = np.append(self.kcs, np.full(len(added), code, np.int32))

    def remove(self, kc: str, steps: Sequence[int]) -> None:
        removed = self._pairs_of([kc]) & self._marked(steps)[self.steps]
        if not removed.any():
            raise InputError(f"None of the chosen steps has {quoted(kc)}.")
        if removed.all():
            raise InputError("This would leave no step with a KC.")
        self._drop(removed)

    def assign(self, steps_by_kc: Mapping[str, Sequence[int]]) -> None:
        steps = [step for listed in steps_by_kc.values() for step in listed]
        self._drop(self._marked(steps)[self.steps])
        codes = np.array(list(map(self._code, steps_by_kc)), np.int32)
        self.steps = np.append(self.steps, steps)
        self.kcs = np.append(self.kcs, np.repeat(codes, list(map(len, steps_by_kc.values()))))

    def _drop(self, pairs: NDArray[np.bool_]) -> None:
        self.steps, self.kcs = self.steps[~pairs], self.kcs[~pairs]

    def _marked(self, steps: Sequence[int]) -> NDArray[np.bool_]:
        if not steps:
            raise InputError("Choose at least one step.")
        if min(steps) < 0 or max(steps) >= self.size:
            raise InputError(f"The steps of this log have the positions 0 to {self.size - 1:,}.")
        marked = np.zeros(self.size, np.bool_)
        marked[list(steps)] = True
        return marked

    def _pairs_of(self, names: Sequence[str]) -> NDArray[np.bool_]:
        counts = np.bincount(self.kcs, minlength=len(self.codes))
        for name in names:
            if name not in self.codes or not counts[self.codes[name]]:
                raise InputError(f"There is no KC named {quoted(name)}.")
        return np.isin(self.kcs, [self.codes[name] for name in names])

    def _code(self, name: str) -> int:
        name = name if name in self.codes else _checked_kc_name(name)
        return self.codes.setdefault(name, len(self.codes))

    def _unused_code(self, name: str) -> int:
        code = self._code(name)
        if (self.kcs == code).any():
            raise InputError(f"There is already a KC named {quoted(name.strip())}. Choose another name.")
        return code


def _checked_arguments(edit: Any) -> list[Any]:
    op = edit.get("op") if isinstance(edit, Mapping) else None
    if not isinstance(op, str) or op not in _FIELDS:
        raise InputError(f"An edit is an object whose “op” is one of: {', '.join(_FIELDS)}.")
    if edit.keys() - {FOUND_BY_SEARCH} != {"op", *_FIELDS[op]}:
        raise InputError(f"A “{op}” has exactly these fields: op, {', '.join(_FIELDS[op])}.")
    for field in _FIELDS[op]:
        value = edit[field]
        if field in _LISTS:
            kind, words = _LISTS[field]
            if not _is_list_of(kind, value):
                raise InputError(f"“{field}” must be a list of {words}.")
        elif field == "steps_by_kc":
            if not isinstance(value, Mapping) or not all(
                isinstance(kc, str) and _is_list_of(int, steps) for kc, steps in value.items()
            ):
                raise InputError(f"“{field}” must have a list of step positions for each KC name.")
        elif not isinstance(value, str):
            raise InputError(f"“{field}” must be text.")
    return [edit[field] for field in _FIELDS[op]]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list | tuple) and set(map(type, value)) <= {kind}


def _checked_kc_name(name: str) -> str:
    """A name that an exported KC model file gives back unchanged."""
    name = name.strip()
    if not 0 < len(name) <= _LONGEST_KC_NAME:
        raise InputError(f"A KC's name needs between 1 and {_LONGEST_KC_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError("A KC's name cannot hold a tab, a line break or another control character.")
    if name == "." or "~~" in f"~{name}~":
        raise InputError(
            "In KC model files “.” is no KC and “~~” parts two, so a KC's name cannot be “.”, "
            "hold “~~”, or have “~” at either end."
        )
    return name
