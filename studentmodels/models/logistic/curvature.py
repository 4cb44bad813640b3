"""What the Hessian says about a fit: which parameters the data determine, and how precisely."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from studentmodels.solver import Solver
from studentmodels.solver.workspace import Workspace

LARGEST_CLUSTER = 4000
"""Coefficients tied together by steps with several KCs. A cluster is decomposed as a dense matrix."""
LARGEST_INVERSE = 6000

_NO_CURVATURE = 1e-12
_NULL_EIGENVALUE = 1e-10
_NULL_SHARE = 1e-9
_CELLS_PER_CHUNK = 4_000_000


@dataclass(frozen=True, eq=False)
class Hessian:
    """In the blocks that `solver.structure` describes."""

    kcs: sp.csr_array
    coupling: sp.csr_array
    """B / √D, with a row for each student."""
    inverse_root_d: NDArray[np.float64]

    @staticmethod
    def of_lane(solver: Solver, work: Workspace, lane: int) -> "Hessian":
        data, structure = solver.data, solver.structure
        width, own = len(data.bounded), np.arange(data.kcs)
        f, g = np.divmod(np.arange(width**2), width)
        rows = (np.append(own, structure.pair_later)[:, None] * width + f).ravel()
        columns = (np.append(own, structure.pair_earlier)[:, None] * width + g).ravel()
        # Halved here, the KCs' own blocks come out whole when the pairs are mirrored.
        values = work.blocks[:-1, lane] * np.where(rows // width == columns // width, 0.5, 1)
        half = sp.csr_array((values, (rows, columns)), shape=(data.kcs * width,) * 2)
        cells = (work.cells[:, lane].astype(np.float64), structure.cell_parameters, structure.cell_starts)
        coupling = sp.csr_array(cells, shape=(len(structure.cell_starts) - 1, data.kcs * width))
        return Hessian(half + half.T, coupling, work.inverse_root_d[:, lane].copy())


@dataclass(frozen=True, eq=False)
class Decomposition:
    determined: NDArray[np.bool_]
    """The free coefficients that no flat direction of the loss moves."""
    inverse: sp.csr_array
    """A generalised inverse of the KC block, over the free coefficients."""
    root: sp.csr_array
    """inverse = root · rootᵀ"""
    complete: bool
    """False if a cluster was too large, so that only each KC's own block was examined."""


def decompose(
    block: sp.csr_array, free: NDArray[np.bool_], width: int, largest_cluster: int = LARGEST_CLUSTER
) -> Decomposition:
    """The students' penalty determines their proficiencies, so every flat direction lies in the KC block."""
    used = free & (block.diagonal() > _NO_CURVATURE)
    scale = np.where(used, 1 / np.sqrt(np.maximum(block.diagonal(), _NO_CURVATURE)), 0)
    scaled = (sp.diags_array(scale) @ block @ sp.diags_array(scale)).tocoo()
    scaled.eliminate_zeros()
    cluster = connected_components(scaled, directed=False)[1]
    if not (complete := np.bincount(cluster).max() <= largest_cluster):
        cluster = np.arange(len(scale)) // width
    sizes, by_cluster = np.bincount(cluster)[cluster], np.argsort(cluster, kind="stable")
    determined, roots = used.copy(), []
    for size in np.unique(sizes).tolist():
        members = by_cluster[sizes[by_cluster] == size].reshape(-1, size)
        place = np.zeros(len(scale), np.int64)
        place[members.ravel()] = np.arange(members.size)
        inside = (sizes[scaled.row] == size) & (cluster[scaled.row] == cluster[scaled.col])
        dense = np.zeros((members.size, size))
        dense[place[scaled.row[inside]], place[scaled.col[inside]] % size] = scaled.data[inside]
        values, vectors = np.linalg.eigh(dense.reshape(-1, size, size))
        flat = (values < _NULL_EIGENVALUE)[:, None, :]
        determined[members] &= (vectors**2 * flat).sum(axis=2) < _NULL_SHARE
        entries = scale[members][:, :, None] * vectors / np.sqrt(np.where(flat, np.inf, values[:, None, :]))
        rows, columns = (
            each.ravel() for each in np.broadcast_arrays(members[:, :, None], members[:, None, :])
        )
        roots.append((entries, entries @ entries.mT, rows, columns))
    root, inverse, rows, columns = (
        np.concatenate([each.ravel() for each in part]) for part in zip(*roots, strict=True)
    )
    inverse_matrix, root_matrix = (
        sp.csr_array((each, (rows, columns)), shape=block.shape) for each in (inverse, root)
    )
    return Decomposition(determined, inverse_matrix, root_matrix, bool(complete))


def variances(hessian: Hessian, parts: Decomposition) -> NDArray[np.float64] | None:
    """The diagonal of the Hessian's inverse, by eliminating its larger side. None if both are too large."""
    coupling = hessian.coupling
    students, coefficients = coupling.shape
    if not parts.complete or min(students, coefficients) > LARGEST_INVERSE:
        return None
    if coefficients <= students:
        core = _inverse_of_identity_minus(parts.root.T @ (coupling.T @ coupling).toarray() @ parts.root)
        covariance = parts.root @ core @ parts.root.T
        of_kcs, of_students = covariance.diagonal(), 1 + _quadratic_forms(coupling, covariance)
    else:
        spread = parts.inverse @ coupling.T
        core = _inverse_of_identity_minus((coupling @ spread).toarray())
        of_kcs, of_students = parts.inverse.diagonal() + _quadratic_forms(spread, core), core.diagonal()
    return np.append(of_kcs, of_students * hessian.inverse_root_d**2)


def _inverse_of_identity_minus(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.ascontiguousarray(scipy.linalg.inv(np.eye(len(matrix)) - matrix, overwrite_a=True))


def _quadratic_forms(vectors: sp.csr_array, matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """v · matrix · vᵀ for each row v."""
    size = max(_CELLS_PER_CHUNK // len(matrix), 1)
    chunks = (vectors[start : start + size] for start in range(0, vectors.shape[0], size))
    return np.concatenate([chunk.multiply(chunk @ matrix).sum(axis=1) for chunk in chunks])
