"""Eight numbers as one Numba value, so that one pass over the rows serves eight fits.

Kernels use `Lanes` like a float, and LLVM emits whatever SIMD the processor has. A comparison gives a
mask: an integer with a bit for each lane. An array of lanes is a C-ordered NumPy array of shape (n, 8).

Lanes are doubles, unless `load_as_is` read them from an array of singles. Arithmetic stays in single
precision until it meets doubles, and a plain number takes the precision of the lanes that it meets.
"""

import operator
from collections.abc import Callable
from itertools import accumulate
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


def lane_arrays(*lengths: int, dtype: DTypeLike = np.float64) -> list[LaneArray]:
    """Zeroed arrays of lanes from one allocation, in which no value straddles two cache lines."""
    raw = np.zeros(sum(lengths) * WIDTH * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    skip = -raw.__array_interface__["data"][0] % _CACHE_LINE
    whole = raw[skip : skip - _CACHE_LINE].view(dtype).reshape(-1, WIDTH)
    return [whole[end - length : end] for length, end in zip(lengths, accumulate(lengths), strict=True)]


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        super().__init__(name=f"Lanes({dtype})")
        self.dtype = dtype

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.DoubleType() if self.dtype == types.float64 else ir.FloatType(), WIDTH)


_DOUBLES, _SINGLES = LanesType(types.float64), LanesType(types.float32)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


def _common_type(*operands: Any) -> LanesType:
    return _SINGLES if _SINGLES in operands and _DOUBLES not in operands else _DOUBLES


def _convert(context: Any, builder: Any, value: Any, source: Any, target: LanesType) -> Any:
    if source == target:
        return value
    if isinstance(source, LanesType):
        return (builder.fpext if target == _DOUBLES else builder.fptrunc)(value, target.vector)
    number = context.cast(builder, value, source, target.dtype)
    first = builder.insert_element(target.vector(None), number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))


def _unary(emit: Callable[..., Any]) -> Any:
    def typed(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, _convert(context, builder, args[0], value, signature.return_type))

        return _common_type(value)(value), generate

    return intrinsic(typed)


def _binary(emit: Callable[..., Any], result: Any = None) -> Any:
    def typed(typing_context: Any, left: Any, right: Any) -> Any:
        common = _common_type(left, right)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, (left, right), strict=True)
            return emit(builder, *(_convert(context, builder, *pair, common) for pair in pairs))

        return (result or common)(left, right), generate

    return intrinsic(typed)


def _bits(vector: Any) -> int:
    return 64 if vector.type == _DOUBLES.vector else 32


def _llvm_function(name: str) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        signature, full_name = (
            ir.FunctionType(value.type, [value.type]),
            f"llvm.{name}.v{WIDTH}f{_bits(value)}",
        )
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), [value])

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
        has_lanes = isinstance(left, LanesType) or isinstance(right, LanesType)
        return (lambda left, right: implementation(left, right)) if has_lanes else None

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
    integers, fraction_bits = ir.VectorType(ir.IntType(_bits(value)), WIDTH), {64: 52, 32: 23}[_bits(value)]
    shifted = builder.shl(builder.bitcast(exponent, integers), integers([fraction_bits] * WIDTH))
    return builder.bitcast(builder.add(builder.bitcast(value, integers), shifted), value.type)


spread = _unary(lambda builder, value: value)
absolute = _llvm_function("fabs")
sqrt = _llvm_function("sqrt")
log = _llvm_function("log")
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
times_power_of_two = _binary(_emit_scaling)
"""value · 2ⁿ, where n is the integer in the lowest bits of the second argument."""


@intrinsic
def is_single(typing_context: Any, lanes: Any) -> Any:
    """Of lanes or an array of them. It is known when compiling, so a branch on it costs nothing."""
    return types.boolean(lanes), lambda *_: ir.IntType(1)(int(lanes.dtype == types.float32))


@intrinsic
def in_precision_of(typing_context: Any, array: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _convert(context, builder, args[1], value, signature.return_type)

    return LanesType(array.dtype)(array, value), generate


@intrinsic
def where(typing_context: Any, mask: Any, chosen: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(
            context.cast(builder, args[0], mask, types.uint8), ir.VectorType(ir.IntType(1), WIDTH)
        )
        pairs = zip(args[1:], (chosen, other), strict=True)
        return builder.select(
            bits, *(_convert(context, builder, *pair, signature.return_type) for pair in pairs)
        )

    return _common_type(chosen, other)(mask, chosen, other), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vectors = builder.bitcast(data, LanesType(array_type.dtype).vector.as_pointer())
    return builder.gep(vectors, [index], inbounds=True)


def _reader(widens: bool) -> Any:
    def typed(typing_context: Any, array: Any, index: Any) -> Any:
        stored = LanesType(array.dtype)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = builder.load(_address(context, builder, array, *args), align=4)
            return _convert(context, builder, value, stored, signature.return_type)

        return (_DOUBLES if widens else stored)(array, types.int64), generate

    return intrinsic(typed)


def _writer(adds: bool) -> Any:
    def typed(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
        stored = LanesType(array.dtype)
        common = _common_type(stored, value)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            address = _address(context, builder, array, *args[:2])
            vector = _convert(context, builder, args[2], value, common)
            if adds:
                before = _convert(context, builder, builder.load(address, align=4), stored, common)
                vector = builder.fadd(before, vector, flags=("contract",))
            builder.store(_convert(context, builder, vector, common, stored), address, align=4)

        return types.none(array, types.int64, value), generate

    return intrinsic(typed)


load = _reader(widens=True)
load_as_is = _reader(widens=False)
store = _writer(adds=False)
add_to = _writer(adds=True)


@intrinsic
def element(typing_context: Any, array: Any, index: Any) -> Any:
    """`array[index]` of a plain array, without Numba's check for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.load(builder.gep(data, [args[1]], inbounds=True))

    return array.dtype(array, types.int64), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Asks the processor to start fetching a number that is needed soon. The index is into the flat array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        pointer = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _INT32(0), _INT32(3), _INT32(1)])  # To read, soon, as data.

    return types.none(array, types.int64), generate
