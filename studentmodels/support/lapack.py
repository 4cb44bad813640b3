"""SciPy's LAPACK, in place and without the GIL.

SciPy's own wrappers hold it, so one large matrix would stop a web server's other threads for seconds.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray


def lapack(name: str, *arguments: bytes | int | float | NDArray[Any]) -> int:
    """Takes the routine's arguments but `info`, which it returns. Matrices are in Fortran's order."""
    info = ctypes.c_int()
    _routine(name, len(arguments) + 1)(*map(_pointer, arguments), ctypes.byref(info))
    return info.value


def _pointer(argument: bytes | int | float | NDArray[Any]) -> Any:
    if isinstance(argument, bytes):
        return argument
    if isinstance(argument, np.ndarray):
        assert argument.flags.f_contiguous
        return argument.ctypes.data
    return ctypes.byref(ctypes.c_double(argument) if isinstance(argument, float) else ctypes.c_int(argument))


@cache
def _routine(name: str, arguments: int) -> Callable[..., None]:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)
