"""A large cluster's inverse by pivoted Cholesky, in far less time and memory than its eigenvectors take."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from studentmodels.support.lapack import lapack


def inverse_root(
    block: sp.csr_array, null_pivot: float
) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]:
    """Of a positive semi-definite matrix with a unit diagonal.

    Gives a largest set of independent rows, R such that R · Rᵀ inverts their block, and for each of them
    the sum of its squared movements along the flat directions.
    """
    factor, size = block.toarray(order="F"), block.shape[0]
    pivots, rank, work = np.zeros(size, np.intc), np.zeros(1, np.intc), np.zeros(2 * size)
    lapack("dpstrf", b"U", size, factor, size, pivots, rank, null_pivot, work)
    count = int(rank[0])
    lapack("dtrtri", b"U", b"N", count, factor, size)
    for column in range(count):  # LAPACK leaves the input below the diagonal.
        factor[column + 1 :, column] = 0
    root = factor[:count, :count]
    flat = root @ factor[:count, count:]
    return pivots[:count].astype(np.intp) - 1, root, np.einsum("ij,ij->i", flat, flat)
