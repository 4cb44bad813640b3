"""The matrix of the KCs' blocks, which overlap only in their shared columns.

Eliminating each KC's own columns leaves one small block of the shared ones, so its LDLᵀ factors take no more
room than it does. That block is gathered in the first KC's.
"""

from studentmodels.solver.lanes import LaneArray, add_to, load, maximum, store
from studentmodels.support.compiled import kernel, subroutine

_LEAST_PIVOT = 1e-12  # The overall intercept has no penalty, and in an unused lane no curvature.


@subroutine
def _at(width: int, kc: int, row: int, column: int) -> int:
    return kc * (width * (width + 1) // 2) + row * (row + 1) // 2 + column


@kernel
def factorise(blocks: LaneArray, kcs: int, width: int, own: int) -> None:
    """In place: L below the diagonal, and one over D on it."""
    for kc in range(kcs - 1, -1, -1):
        for pivot in range(own if kc else width):
            inverse = 1.0 / maximum(load(blocks, _at(width, kc, pivot, pivot)), _LEAST_PIVOT)
            store(blocks, _at(width, kc, pivot, pivot), inverse)
            for f in range(width - 1, pivot, -1):
                ratio = load(blocks, _at(width, kc, f, pivot)) * inverse
                for g in range(pivot + 1, f + 1):
                    add_to(blocks, _at(width, kc, f, g), 0.0 - ratio * load(blocks, _at(width, kc, g, pivot)))
                store(blocks, _at(width, kc, f, pivot), ratio)
        for f in range(own, width if kc else own):
            for g in range(own, f + 1):
                add_to(blocks, _at(width, 0, f, g), load(blocks, _at(width, kc, f, g)))


@kernel
def solve(factors: LaneArray, kcs: int, width: int, own: int, vector: LaneArray) -> None:
    """In place. It sums the copies of each shared column, and gives them all the same answer."""
    for kc in range(kcs - 1, -1, -1):
        for pivot in range(own if kc else width):
            value = load(vector, kc * width + pivot)
            for f in range(pivot + 1, width):
                add_to(vector, kc * width + f, 0.0 - value * load(factors, _at(width, kc, f, pivot)))
        for f in range(own, width if kc else own):
            add_to(vector, f, load(vector, kc * width + f))
    for kc in range(kcs):
        for f in range(own, width):
            store(vector, kc * width + f, load(vector, f))
        for pivot in range((own if kc else width) - 1, -1, -1):
            value = load(vector, kc * width + pivot) * load(factors, _at(width, kc, pivot, pivot))
            for f in range(pivot + 1, width):
                value -= load(factors, _at(width, kc, f, pivot)) * load(vector, kc * width + f)
            store(vector, kc * width + pivot, value)


@kernel
def add_product(blocks: LaneArray, kcs: int, width: int, vector: LaneArray, product: LaneArray) -> None:
    for kc in range(kcs):
        for f in range(width):
            for g in range(width):
                term = load(blocks, _at(width, kc, max(f, g), min(f, g))) * load(vector, kc * width + g)
                add_to(product, kc * width + f, term)
