"""How this package's Numba kernels are compiled."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba notices edits to a kernel's own file only, but the solver's kernels are inlined across files.
_SOLVER_CHECKSUM = zlib.crc32(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].glob("solver/*.py")))
)


def kernel(function: Function) -> Function:
    """A function that Python calls: cached on disk, and run without the GIL."""
    function.__qualname__ += f"_{_SOLVER_CHECKSUM:08x}"
    return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))


def kernel_with(*subroutines: Callable[..., Any]) -> Callable[[Function], Function]:
    """A kernel that is also compiled afresh after an edit to the files of these subroutines."""
    files = (Path(inspect.getfile(inspect.unwrap(each))) for each in subroutines)
    checksum = zlib.crc32(b"".join(file.read_bytes() for file in files))

    def compile_kernel(function: Function) -> Function:
        function.__qualname__ += f"_{checksum:08x}"
        return kernel(function)

    return compile_kernel


def subroutine(function: Function) -> Function:
    """A function that only kernels call. It makes no arrays."""
    # Without reference counts, one that takes a tuple of many arrays compiles far sooner.
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(function, error_model="numpy", forceinline=True, **options))


def formula(function: Function) -> Function:
    """Plain Python when Python calls it, and compiled into each kernel that calls it."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=True)(function))
