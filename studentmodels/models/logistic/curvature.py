"""What the Hessian says about a fit: which parameters the data determine, and how precisely."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from studentmodels.models.logistic.large_clusters import inverse_root
from studentmodels.solver import Solver
from studentmodels.solver.workspace import Workspace
from studentmodels.support.grouping import expand_ranges
from studentmodels.support.lapack import lapack

LARGEST_CLUSTER = 4000
"""Coefficients tied together by steps with several KCs. A cluster is decomposed as a dense matrix."""
LARGEST_INVERSE = 6000

_LARGEST_BY_EIGENVECTORS = 1000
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
        data, pairs, grouped = solver.data, solver.pairs, solver.rows
        width, own = len(data.bounded), np.arange(data.kcs)
        f, g = np.divmod(np.arange(width**2), width)
        rows = (np.append(own, pairs.later)[:, None] * width + f).ravel()
        columns = (np.append(own, pairs.earlier)[:, None] * width + g).ravel()
        # Halved here, the KCs' own blocks come out whole when the pairs are mirrored.
        values = work.blocks[:-1, lane] * np.where(rows // width == columns // width, 0.5, 1)
        half = sp.csr_array((values, (rows, columns)), shape=(data.kcs * width,) * 2)
        inverse_root_d, cells = (
            np.sqrt(work.inverse_d[:, lane]),
            np.diff(grouped.cell_starts).astype(np.int64),
        )
        sizes = np.tile([width, 1], data.kcs)
        places = expand_ranges(grouped.value_starts[:-1], (cells * sizes).reshape(-1, 2).sum(axis=1))
        sizes, intercepts = np.repeat(sizes, cells), np.repeat(own.repeat(2) * width, cells)
        students, coefficients = (
            np.repeat(grouped.cell_students[:-1], sizes),
            expand_ranges(intercepts, sizes),
        )
        entries = work.cells[places, lane] * inverse_root_d.take(students), (students, coefficients)
        coupling = sp.csr_array(entries, shape=(len(inverse_root_d), data.kcs * width))
        coupling.eliminate_zeros()
        return Hessian(half + half.T, coupling, inverse_root_d)


@dataclass(frozen=True, eq=False)
class Decomposition:
    determined: NDArray[np.bool_]
    """The free coefficients that no flat direction of the loss moves."""
    inverse: sp.csr_array
    """A generalised inverse of the KC block, over the free coefficients, but for the `large` clusters."""
    root: sp.csr_array
    """inverse = root · rootᵀ"""
    large: list[tuple[NDArray[np.intp], NDArray[np.float64]]]
    """For each large cluster, some of its coefficients and their block of the root, which is dense."""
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
    determined, large, is_large = used.copy(), [], sizes > _LARGEST_BY_EIGENVECTORS
    for each in np.unique(cluster[is_large]):
        members = np.flatnonzero(cluster == each)
        independent, dense, moved = inverse_root(scaled.tocsr()[members][:, members], _NULL_EIGENVALUE)
        dense *= scale[members[independent], None]
        determined[members] = False
        determined[members[independent]] = moved < _NULL_SHARE
        large.append((members[independent], dense))
    roots = [(np.empty(0), np.empty(0), np.empty(0, np.intp), np.empty(0, np.intp))]
    for size in np.unique(sizes[~is_large]).tolist():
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
    return Decomposition(determined, inverse_matrix, root_matrix, large, bool(complete))


def variances(hessian: Hessian, parts: Decomposition) -> NDArray[np.float64] | None:
    """The diagonal of the Hessian's inverse, by eliminating its larger side. None if both are too large."""
    coupling = hessian.coupling
    students, coefficients = coupling.shape
    if not parts.complete or min(students, coefficients) > LARGEST_INVERSE:
        return None
    if coefficients > students:
        of_kcs, of_students = _eliminating_kcs(coupling, parts)
    else:
        if parts.large:
            covariance = _covariance_with_large_clusters(hessian, parts)
        else:
            core = _inverse_of_identity_minus(parts.root.T @ (coupling.T @ coupling).toarray() @ parts.root)
            covariance = parts.root @ core @ parts.root.T
        of_kcs, of_students = covariance.diagonal(), 1 + _quadratic_forms(coupling, covariance)
    return np.append(of_kcs, of_students * hessian.inverse_root_d**2)


def _eliminating_kcs(
    coupling: sp.csr_array, parts: Decomposition
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    spread, of_kcs = parts.inverse @ coupling.T, parts.inverse.diagonal()
    explained = (coupling @ spread).toarray()
    loadings = [(root.T @ coupling[:, members].toarray().T) for members, root in parts.large]
    for each in loadings:
        explained += each.T @ each
    core = _inverse_of_identity_minus(explained)
    of_kcs += _quadratic_forms(spread, core)
    for members, root in parts.large:
        dense = root @ loadings.pop(0)
        of_kcs[members] += np.einsum("ij,ij->i", root, root) + np.einsum("ij,ij->i", dense @ core, dense)
    return of_kcs, core.diagonal()


def _covariance_with_large_clusters(hessian: Hessian, parts: Decomposition) -> NDArray[np.float64]:
    root = parts.root.toarray()
    for members, dense in parts.large:
        root[np.ix_(members, members)] = dense
    explained = np.zeros_like(root)
    size = max(_CELLS_PER_CHUNK // len(root), 1)
    for start in range(0, hessian.coupling.shape[0], size):
        loadings = hessian.coupling[start : start + size].toarray() @ root
        explained += loadings.T @ loadings
    explained = root @ _inverse_of_identity_minus(explained)
    return explained @ root.T


def _inverse_of_identity_minus(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """It may overwrite `matrix`."""
    matrix, size = np.ascontiguousarray(matrix, np.float64), len(matrix)
    np.negative(matrix, out=matrix)
    matrix[np.diag_indices(size)] += 1
    pivots, work = np.zeros(size, np.intc), np.zeros(64 * size)
    if lapack("dgetrf", size, size, matrix.T, size, pivots):
        raise np.linalg.LinAlgError("The Hessian is singular.")
    lapack("dgetri", size, matrix.T, size, pivots, work, len(work))
    return matrix


def _quadratic_forms(vectors: sp.csr_array, matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """v · matrix · vᵀ for each row v."""
    size = max(_CELLS_PER_CHUNK // len(matrix), 1)
    chunks = (vectors[start : start + size] for start in range(0, vectors.shape[0], size))
    return np.concatenate([chunk.multiply(chunk @ matrix).sum(axis=1) for chunk in chunks])
