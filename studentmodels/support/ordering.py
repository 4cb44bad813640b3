import numpy as np
from numpy.typing import NDArray

from studentmodels.support.compiled import kernel


def sort_rows(rows: NDArray[np.int32], *keys: NDArray[np.int32]) -> NDArray[np.int32]:
    """`rows` in stable order of some columns of small codes, the first key foremost, in linear time."""
    for key in reversed(keys):
        ordered = np.empty_like(rows)
        # One signature for the kernel, whether or not the column came from Arrow.
        key = key.view()
        key.flags.writeable = False
        _counting_sort(rows, key, np.zeros(int(key.max(initial=0)) + 2, np.int32), ordered)
        rows = ordered
    return rows


@kernel
def _counting_sort(
    rows: NDArray[np.int32], key: NDArray[np.int32], starts: NDArray[np.int32], ordered: NDArray[np.int32]
) -> None:
    for row in rows:
        starts[key[row] + 1] += 1
    for code in range(1, len(starts)):
        starts[code] += starts[code - 1]
    for row in rows:
        ordered[starts[key[row]]] = row
        starts[key[row]] += 1
