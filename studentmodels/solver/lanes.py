"""Eight doubles as one Numba value, so that one pass over the rows serves eight fits.

Kernels use `Lanes` like a float, and LLVM emits whatever SIMD the processor has. A comparison gives a
mask: an integer with a bit for each lane. An array of lanes is a C-ordered NumPy array of shape (n, 8).
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

WIDTH = 8
ALL_LANES = 2**WIDTH - 1
Lanes: TypeAlias = Any
LaneArray: TypeAlias = NDArray[Any]

_CACHE_LINE = 64
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(_INT64, WIDTH)


def lane_arrays(*lengths: int, dtype: DTypeLike = np.float64) -> list[LaneArray]:
    """Zeroed arrays of lanes from one allocation, in which no value straddles two cache lines."""
    raw = np.zeros(sum(lengths) * WIDTH * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    whole = raw[skip : skip - _CACHE_LINE].view(dtype).reshape(-1, WIDTH)
    ends = np.cumsum(lengths).tolist()
    return [whole[end - length : end] for length, end in zip(lengths, ends, strict=True)]


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _LANES:
        return value
    number = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(_DOUBLES(None), number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))


def _unary(emit: Callable[..., Any]) -> Any:
    def typed(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, _as_vector(context, builder, args[0], value))

        return _LANES(value), generate

    return intrinsic(typed)


def _binary(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    def typed(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, (left, right), strict=True)
            return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

        return result(left, right), generate

    return intrinsic(typed)


def _llvm_function(name: str) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        signature = ir.FunctionType(_DOUBLES, [_DOUBLES])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, [value])

    return _unary(emit)


def _arithmetic(instruction: str) -> Any:
    return _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))


def _comparison(symbol: str) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(symbol, left, right), ir.IntType(WIDTH))
        return builder.zext(bits, _INT64)

    return _binary(emit, types.int64)


def _define_operator(implementation: Any, *operations: Any) -> None:
    def choose(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        # Numba wants this signature and the lambda's to be identical, annotations included.
        return (lambda left, right: implementation(left, right)) if _LANES in (left, right) else None

    for operation in operations:
        overload(operation)(choose)


_define_operator(_arithmetic("fadd"), operator.add, operator.iadd)
_define_operator(_arithmetic("fsub"), operator.sub, operator.isub)
_define_operator(_arithmetic("fmul"), operator.mul, operator.imul)
_define_operator(_arithmetic("fdiv"), operator.truediv)
_define_operator(_comparison("<"), operator.lt)
_define_operator(_comparison("<="), operator.le)
_define_operator(_comparison(">"), operator.gt)


def _emit_scaling(builder: Any, value: Any, exponent: Any) -> Any:
    shifted = builder.shl(builder.bitcast(exponent, _INTEGERS), _INTEGERS([52] * WIDTH))
    return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), shifted), _DOUBLES)


spread = _unary(lambda builder, value: value)
absolute = _llvm_function("fabs")
sqrt = _llvm_function("sqrt")
log = _llvm_function("log")
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
times_power_of_two = _binary(_emit_scaling)
"""value · 2ⁿ, where n is the integer in the lowest bits of the second argument."""


@intrinsic
def where(typing_context: Any, mask: Any, chosen: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(
            context.cast(builder, args[0], mask, types.uint8), ir.VectorType(ir.IntType(1), WIDTH)
        )
        return builder.select(
            bits, _as_vector(context, builder, args[1], chosen), _as_vector(context, builder, args[2], other)
        )

    return _LANES(mask, chosen, other), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    element = ir.VectorType(context.get_value_type(array_type.dtype), WIDTH)
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, element.as_pointer()), [index], inbounds=True)


def _read(builder: Any, address: Any) -> Any:
    value = builder.load(address, align=4)
    return value if value.type == _DOUBLES else builder.fpext(value, _DOUBLES)


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _read(builder, _address(context, builder, array, *args))

    return _LANES(array, types.int64), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Asks the processor to start fetching a value that is needed soon."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _INT32(0), _INT32(3), _INT32(1)])  # To read, soon, as data.

    return types.none(array, types.int64), generate


def _writer(adds: bool) -> Any:
    def typed(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            address = _address(context, builder, array, *args[:2])
            vector = _as_vector(context, builder, args[2], value)
            if adds:
                vector = builder.fadd(_read(builder, address), vector, flags=("contract",))
            if array.dtype == types.float32:
                vector = builder.fptrunc(vector, ir.VectorType(ir.FloatType(), WIDTH))
            builder.store(vector, address, align=4)

        return types.none(array, types.int64, value), generate

    return intrinsic(typed)


store = _writer(adds=False)
add_to = _writer(adds=True)
