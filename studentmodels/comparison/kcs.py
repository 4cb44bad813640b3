"""How the KCs of one model map onto another's, judged by the observations that they share."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from studentmodels.curves.entries import entries_of
from studentmodels.data.kc_model import KCModel
from studentmodels.errors import InputError
from studentmodels.runs.full_fit import FullFit
from studentmodels.support.grouping import group_rows
from studentmodels.support.wording import quoted

RELATIONS = ("split", "merged", "regrouped", "removed", "added", "identical")
"""What happened on the way from A to B."""

_Group = tuple[str, list[int], list[int]]


@dataclass(frozen=True, slots=True)
class Match:
    """KCs of A, and those of B that take their place. Each name has its observations, most first."""

    relation: str
    a: dict[str, int]
    b: dict[str, int]


class KCMapping:
    """Both fits must cover the same rows. Names play no part. KCs with too few students are left out."""

    def __init__(self, a: FullFit, b: FullFit, fewest_students: int = 1) -> None:
        sets_a, sets_b = (fit.design.data.row_sets.view(np.int32) for fit in (a, b))
        # Rows with the same KCs in both models count as one cell, with a weight.
        cells = group_rows(sets_a, sets_b)
        first, weights = cells.first_rows(), np.bincount(cells.of_row, minlength=cells.count)
        in_a, in_b = _members(a.kc_model)[sets_a[first]], _members(b.kc_model)[sets_b[first]]
        self._names = {"a": a.kc_model.kcs, "b": b.kc_model.kcs}
        self._shared = sparse.csr_array(in_a.T @ in_b.multiply(weights[:, None]))
        size_a, size_b = in_a.T @ weights, in_b.T @ weights
        groups = _groups(in_a, in_b, self._shared.tocoo(), size_a, size_b)
        self.shown = {"a": has_students(a, fewest_students), "b": has_students(b, fewest_students)}
        matches = (
            Match(relation, self._named("a", of_a, size_a), self._named("b", of_b, size_b))
            for relation, of_a, of_b in groups
        )
        self.matches = sorted(
            (match for match in matches if match.a or match.b),
            key=lambda match: (match.relation == "identical", -sum((match.a or match.b).values())),
        )
        """The changed ones first, and then by observations."""

    @property
    def counts(self) -> dict[str, int]:
        return {name: sum(match.relation == name for match in self.matches) for name in RELATIONS}

    def find(self, search: str = "", relation: str = "") -> list[Match]:
        """The matches of this relation that have `search` in a KC's name, whatever its letter case."""
        wanted = search.casefold()
        return [
            match
            for match in self.matches
            if relation in ("", match.relation)
            and any(wanted in kc.casefold() for kc in chain(match.a, match.b))
        ]

    def counterparts(self, kc: str, side: str = "a") -> dict[str, int]:
        """The other model's KCs that stand for this one, with the observations shared, most first."""
        if side not in self._names:
            raise InputError(f"The side is “a” or “b”, not {quoted(side)}.")
        other = "b" if side == "a" else "a"
        matches = [match for match in self.matches if kc in getattr(match, side)]
        if not matches:
            raise InputError(f"Model {side.upper()} has no KC {quoted(kc)} on the rows compared.")
        shared = (self._shared if side == "a" else self._shared.T)[[self._names[side].index(kc)]].toarray()[0]
        overlapping = self._named(other, np.flatnonzero(shared).tolist(), shared)
        matched = {name for match in matches for name in getattr(match, other)}
        return {name: count for name, count in overlapping.items() if name in matched} or overlapping

    def _named(self, side: str, kcs: list[int], sizes: NDArray[np.int64]) -> dict[str, int]:
        names, shown = self._names[side], self.shown[side]
        return {names[kc]: int(sizes[kc]) for kc in sorted(kcs, key=lambda kc: -sizes[kc]) if shown[kc]}


def _members(model: KCModel) -> sparse.csr_array:
    """A matrix with a row for each set of KCs and a column for each KC, holding 1 for its members."""
    shape = (len(model.set_starts) - 1, len(model.kcs))
    return sparse.csr_array((np.ones(len(model.set_kcs), np.int64), model.set_kcs, model.set_starts), shape)


def has_students(fit: FullFit, fewest: int) -> NDArray[np.bool_]:
    return (
        entries_of(fit).students_by_kc() >= fewest if fewest > 1 else np.ones(len(fit.kc_model.kcs), np.bool_)
    )


def _groups(
    in_a: sparse.csr_array,
    in_b: sparse.csr_array,
    shared: sparse.coo_array,
    size_a: NDArray[np.int64],
    size_b: NDArray[np.int64],
) -> list[_Group]:
    """Matches the KCs, exact relations first. With several KCs a step, overlap alone would link them all."""
    a, b = shared.row, shared.col
    a_inside, b_inside = shared.data == size_a[a], shared.data == size_b[b]
    open_a, open_b = size_a > 0, size_b > 0
    groups: list[_Group] = []

    def settle(found: list[_Group]) -> NDArray[np.bool_]:
        """Gives the overlaps between KCs that are still unmatched."""
        groups.extend(found)
        open_a[[kc for _, of_a, _ in found for kc in of_a]] = False
        open_b[[kc for _, _, of_b in found for kc in of_b]] = False
        return open_a[a] & open_b[b]

    twins = _linked(a[a_inside & b_inside], b[a_inside & b_inside], shared.shape)
    left = settle([(_relation_of_twins(len(of_a), len(of_b)), of_a, of_b) for of_a, of_b in twins])
    splits = _made_of(in_a, in_b, a[left & b_inside], b[left & b_inside])
    left = settle([("split", [whole], parts) for whole, parts in splits.items()])
    merges = _made_of(in_b, in_a, b[left & a_inside], a[left & a_inside])
    left = settle([("merged", parts, [whole]) for whole, parts in merges.items()])
    settle([("regrouped", of_a, of_b) for of_a, of_b in _linked(a[left], b[left], shared.shape)])
    groups += [("removed", [kc], []) for kc in np.flatnonzero(open_a).tolist()]
    return groups + [("added", [], [kc]) for kc in np.flatnonzero(open_b).tolist()]


def _relation_of_twins(in_a: int, in_b: int) -> str:
    """The relation between KCs that cover exactly the same rows. Either model may have several of them."""
    return "identical" if in_a == in_b else "split" if in_a < in_b else "merged"


def _linked(
    a: NDArray[np.int32], b: NDArray[np.int32], shape: tuple[int, int]
) -> list[tuple[list[int], list[int]]]:
    """The KCs of each model in each connected part of these links."""
    graph = sparse.coo_array((np.ones(len(a)), (a, b + shape[0])), (sum(shape), sum(shape)))
    labels = connected_components(graph, directed=False)[1].tolist()
    parts: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (kcs, offset) in enumerate([(a, 0), (b, shape[0])]):
        for kc in np.unique(kcs).tolist():
            parts[labels[kc + offset]][side].append(kc)
    return list(parts.values())


def _made_of(
    in_wholes: sparse.csr_array,
    in_parts: sparse.csr_array,
    wholes: NDArray[np.int32],
    parts: NDArray[np.int32],
) -> dict[int, list[int]]:
    """For each KC in `wholes` that its `parts` fill completely, the list of those parts."""
    inside = sparse.csr_array((np.ones(len(parts)), (parts, wholes)), (in_parts.shape[1], in_wholes.shape[1]))
    filled = ((in_parts @ inside) > 0).sum(axis=0) == in_wholes.sum(axis=0)
    found = defaultdict(list)
    for whole, part in zip(wholes[filled[wholes]].tolist(), parts[filled[wholes]].tolist(), strict=True):
        found[whole].append(part)
    return found
