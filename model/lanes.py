"""A number for compiled code that holds one float32 for each of 16 runs, or of 8 on a smaller processor.

Arithmetic on it works lane by lane, as on a NumPy array, and compiles to the processor's vector instructions.
So a model is written for one run or one track, and does many. Nothing here is about tracking.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from model.stimulus import MAX_OBJECTS


def _has_wide_vectors() -> bool:
    """Whether Numba compiles for AVX-512, whose registers hold 16 numbers."""
    try:
        stated = config.CPU_FEATURES
        return "+avx512f" in (binding.get_host_cpu_features().flatten() if stated is None else stated)
    except RuntimeError:  # LLVM cannot tell.
        return False


LANES = 16 if _has_wide_vectors() else 8
"""Any wider, and a step's values would not fit in the registers. Only the rounding of `total` varies."""

Lanes: TypeAlias = Any
"""For annotations: a number for each lane, or the truth values that comparing them gives."""


class Number(NamedTuple):
    """A record with one field."""

    value: Lanes


class _Vector(types.Type):
    pass


_NUMBERS, _TRUTHS = _Vector("Lanes"), _Vector("LaneTruths")
_FLOATS, _WHOLE = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)

_ROOT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _NUMBERS else ir.VectorType(ir.IntType(1), LANES))

    def as_data(self, builder: Any, value: Any) -> Any:
        """Store all lanes. LLVM would store just those that `where` changed, which is slow on AMD."""
        return _call(builder, "arithmetic.fence", value)


def empty_lanes(*shape: int) -> NDArray[np.float32]:
    """An array (*shape, LANES) in which no set of lanes straddles two cache lines, which would be slow."""
    return empty_aligned(*shape, LANES)


def empty_aligned(*shape: int, make: Callable[..., Any] = np.empty) -> NDArray[np.float32]:
    """An array that begins where a set of lanes may."""
    size = math.prod(shape)
    buffer = make(size + LANES, np.float32)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) // buffer.itemsize % LANES
    return buffer[skip : skip + size].reshape(shape)


@intrinsic
def records(typing: Any, record: Any, array: Any) -> Any:
    """View a contiguous float32 array of n × fields × LANES numbers as n of the named tuple `record`."""
    element = types.NamedUniTuple(_NUMBERS, len(record.instance_class._fields), record.instance_class)
    result = types.Array(element, 1, "C", aligned=False)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[1])
        view = context.make_array(result)(context, builder)
        size = context.get_constant(types.intp, element.count * LANES * 4)
        data = builder.bitcast(source.data, view.data.type)
        shape = [builder.sdiv(builder.mul(source.nitems, source.itemsize), size)]
        context.populate_array(view, data=data, shape=shape, strides=[size], itemsize=size, meminfo=None)
        return view._getvalue()

    return (result(record, array), generate) if array.layout == "C" and array.dtype == types.float32 else None


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, LANES)(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _WHOLE(None))


def _looked_up(builder: Any, name: str, kind: Any, index: Any) -> Any:
    """An object's index as another kind of number. A table is quicker than a conversion."""
    table = cgutils.global_constant(builder, name, ir.ArrayType(kind, MAX_OBJECTS)(list(range(MAX_OBJECTS))))
    return builder.load(builder.gep(table, [index.type(0), index]))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that calls `emit` on its arguments, after copying plain numbers into every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if not isinstance(kind, _Vector):
                value = _spread(builder, context.cast(builder, value, kind, types.float32))
            vectors.append(value)
        return emit(builder, *vectors)

    return generate


@intrinsic
def full(typing: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _NUMBERS(number), _lanewise(lambda builder, vector: vector)


@intrinsic
def counted(typing: Any, index: Any) -> Any:
    """As `full`, for the index of an object."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(builder, _looked_up(builder, "counted", ir.FloatType(), values[0]))

    return _NUMBERS(types.intp), generate


@intrinsic
def tagged(typing: Any, numbers: Any, index: Any) -> Any:
    """With the index of an object in place of the last bits. The least of such numbers tells which it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        tag = _spread(builder, _looked_up(builder, "tags", ir.IntType(32), values[1]))
        kept = builder.and_(builder.bitcast(values[0], _WHOLE), _WHOLE([-MAX_OBJECTS] * LANES))
        return builder.bitcast(builder.or_(kept, tag), _FLOATS)

    return _NUMBERS(numbers, types.intp), generate


@intrinsic
def tag_of(typing: Any, numbers: Any) -> Any:
    """The index that they were `tagged` with."""

    def emit(builder: Any, vector: Any) -> Any:
        tag = builder.and_(builder.bitcast(vector, _WHOLE), _WHOLE([MAX_OBJECTS - 1] * LANES))
        return builder.sitofp(tag, _FLOATS)

    return _NUMBERS(numbers), _lanewise(emit)


@intrinsic
def shuffled(typing: Any, numbers: Any, lanes: Any) -> Any:
    """As `numbers[lanes % LANES]`."""

    def emit(builder: Any, vector: Any, index: Any) -> Any:
        index, result = builder.and_(builder.fptosi(index, _WHOLE), _WHOLE([LANES - 1] * LANES)), vector
        for k in map(ir.IntType(32), range(LANES)):  # LLVM makes one instruction of these.
            number = builder.extract_element(vector, builder.extract_element(index, k))
            result = builder.insert_element(result, number, k)
        return result

    return _NUMBERS(numbers, lanes), _lanewise(emit)


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """As `np.where`."""
    return _NUMBERS(condition, yes, no), _lanewise(ir.IRBuilder.select)


@intrinsic
def choose(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`where` for each field of two records."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = zip(*(cgutils.unpack_tuple(builder, record) for record in values[1:]), strict=True)
        return context.make_tuple(builder, yes, [builder.select(values[0], *pair) for pair in fields])

    return yes(condition, yes, no), generate


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array[start : start + LANES]`, of a contiguous float32 array. Nothing is checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        return builder.load(builder.bitcast(first, _FLOATS.as_pointer()), align=4)

    return (_NUMBERS(array, types.intp), generate) if array.dtype == types.float32 else None


@intrinsic
def store(typing: Any, array: Any, start: Any, numbers: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        whole = _call(builder, "arithmetic.fence", values[2])
        builder.store(whole, builder.bitcast(first, _FLOATS.as_pointer()), align=4)
        return context.get_dummy_value()

    return (types.none(array, types.intp, numbers), generate) if array.dtype == types.float32 else None


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _llvm(name: str) -> Callable[..., Any]:
    return _lanewise(lambda builder, *vectors: _call(builder, name, *vectors))


@intrinsic
def sqrt(typing: Any, numbers: Any) -> Any:
    """As `np.sqrt`."""
    return _NUMBERS(numbers), _llvm("sqrt")


@intrinsic
def product_plus(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, in one step."""
    return _NUMBERS(a, b, c), _llvm("fmuladd")


@intrinsic
def total(typing: Any, numbers: Any) -> Any:
    """The sum over the lanes."""

    def emit(builder: Any, vector: Any) -> Any:
        for half in (LANES >> k for k in range(1, LANES.bit_length())):
            partners = _WHOLE([k ^ half for k in range(LANES)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(numbers), _lanewise(emit)


@intrinsic
def log(typing: Any, numbers: Any) -> Any:
    """As `np.log`, for positive numbers, to about seven digits."""

    def emit(builder: Any, vector: Any) -> Any:
        # A number is 2ᵉ m, with m from √½ to √2. And log m = 2 (s + s³/3 + ...), with s = (m − 1) / (m + 1).
        whole, one = builder.bitcast(vector, _WHOLE), _FLOATS([1] * LANES)
        e = builder.ashr(builder.sub(whole, _WHOLE([_ROOT_HALF_BITS] * LANES)), _WHOLE([23] * LANES))
        m = builder.bitcast(builder.sub(whole, builder.shl(e, _WHOLE([23] * LANES))), _FLOATS)
        s = builder.fdiv(builder.fsub(m, one), builder.fadd(m, one))
        series = _FLOATS([2 / 7] * LANES)
        for power in (5, 3, 1):
            series = _call(builder, "fmuladd", series, builder.fmul(s, s), _FLOATS([2 / power] * LANES))
        of_e = builder.fmul(builder.sitofp(e, _FLOATS), _FLOATS([math.log(2)] * LANES))
        return _call(builder, "fmuladd", series, s, of_e)

    return _NUMBERS(numbers), _lanewise(emit)


@intrinsic
def bits(typing: Any, truths: Any) -> Any:
    """The truth values as an integer, with bit k for lane k."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.zext(builder.bitcast(vector, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(truths), _lanewise(emit)


@intrinsic
def only(typing: Any, index: Any) -> Any:
    """Truth values that hold in one lane alone."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.fcmp_ordered("==", vector, _FLOATS(list(range(LANES))))

    return _TRUTHS(index), _lanewise(emit)


@intrinsic
def lane(typing: Any, numbers: Any, index: Any) -> Any:
    """The number in one lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float32(numbers, index), generate


def _define_operator(operation: Callable[..., Any], result: _Vector, emit: Callable[..., Any]) -> None:
    pairs = [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]

    def result_type(left: Any, right: Any) -> _Vector | None:
        return result if any(isinstance(left, a) and isinstance(right, b) for a, b in pairs) else None

    type_callable(operation)(lambda context: result_type)
    for pair in pairs:
        lower_builtin(operation, *pair)(_lanewise(emit))


_define_operator(operator.add, _NUMBERS, ir.IRBuilder.fadd)
_define_operator(operator.sub, _NUMBERS, ir.IRBuilder.fsub)
_define_operator(operator.mul, _NUMBERS, ir.IRBuilder.fmul)
_define_operator(operator.truediv, _NUMBERS, ir.IRBuilder.fdiv)
_define_operator(operator.and_, _TRUTHS, ir.IRBuilder.and_)
_define_operator(operator.or_, _TRUTHS, ir.IRBuilder.or_)
_define_operator(operator.lt, _TRUTHS, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define_operator(operator.eq, _TRUTHS, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_define_operator(operator.ne, _TRUTHS, lambda builder, a, b: builder.fcmp_unordered("!=", a, b))
_define_operator(operator.le, _TRUTHS, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
