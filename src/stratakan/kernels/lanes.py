"""`Lanes`: a vector register's worth of floats, which kernels treat as one number.

LLVM does not vectorise short loops of unknown length, so the kernels say what is a vector. The
type maps to LLVM's portable vectors, which become one AVX-512 or AVX2 register, or two NEON.
Arithmetic mixes lanes with scalars. Memory access checks no bounds and wraps no negative index.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen, config
from numba.extending import lower_builtin, models, register_model, type_callable

# Without AVX-512 there is a quarter of the register space, and longer vectors would spill.
BYTES = 64 if "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features()) else 32
WIDE = 4  # `load_wide` and `splat_wide` take this many lanes as one, to keep several registers busy
Lanes: TypeAlias = Any
intrinsic: Any = extending.intrinsic  # it hides the first argument, which mypy cannot know
INT = ir.IntType(32)
_FUSE = ("contract",)


class LanesType(types.Type):
    def __init__(self, dtype: Any, registers: int = 1) -> None:
        self.dtype, self.count = dtype, registers * 8 * BYTES // dtype.bitwidth
        super().__init__(f"Lanes({self.count} x {dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _full(vector: Any, value: float) -> Any:
    return ir.Constant(vector, [value] * vector.count)


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, lanes.dtype), INT(0))
    return builder.shuffle_vector(first, empty, _full(ir.VectorType(INT, lanes.count), 0))


def shuffle(builder: Any, a: Any, b: Any, order: Iterable[int]) -> Any:
    """Those lanes of a followed by b."""
    lanes = list(order)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INT, len(lanes)), lanes))


def joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [shuffle(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
    return parts[0]


def _bits(vector: Any) -> int:
    return 64 if vector.element == ir.DoubleType() else 32


def _llvm(builder: Any, name: str, value: Any) -> Any:
    signature = ir.FunctionType(value.type, [value.type])
    full_name = f"llvm.{name}.v{value.type.count}f{_bits(value.type)}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), [value]
    )


def _lanewise(emit: Callable[..., Any], *functions: Any) -> Any:
    """Teach Numba `functions` on lanes and scalars; by default, make a new such function."""
    functions = functions or (lambda *arguments: NotImplemented,)
    count = emit.__code__.co_argcount - 1

    def first_lanes(*given: Any) -> Any:
        return next((kind for kind in given if isinstance(kind, LanesType)), None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *p, signature.return_type) for p in pairs))

    typer = (
        lambda a: first_lanes(a),
        lambda a, b: first_lanes(a, b),
        lambda a, b, c: first_lanes(a, b, c),
    )[count - 1]
    for function in functions:
        type_callable(function)(lambda context: typer)
        for arguments in itertools.product((LanesType, types.Number), repeat=count):
            if LanesType in arguments:
                lower_builtin(function, *arguments)(lower)
    return functions[0]


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    """A NaN in `a` gives `b`, so an index clipped this way stays in bounds."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _at_least(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">=", a, b), _full(a.type, 1), _full(a.type, 0))


def _exp(builder: Any, x: Any) -> Any:
    """exp(x) = 2ⁿ exp(r) with |r| ≤ ln 2 / 2. It saturates well before subnormal numbers."""
    bits = _bits(x.type)
    limit, terms, mantissa, bias = (70, 7, 23, 127) if bits == 32 else (300, 13, 52, 1023)

    def multiply_add(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)

    x = _minimum(builder, _full(x.type, limit), _maximum(builder, _full(x.type, -limit), x))
    n = _llvm(builder, "rint", builder.fmul(x, _full(x.type, 1 / math.log(2))))
    for part_of_ln2 in (0.693359375, -2.1219444005469058e-4):
        x = multiply_add(n, _full(x.type, -part_of_ln2), x)
    # Wide lanes advance side by side. Left to itself, LLVM would finish one register at a time.
    native = 8 * BYTES // bits
    parts = [shuffle(builder, x, x, range(k, k + native)) for k in range(0, x.type.count, native)]
    sums = [_full(part.type, 1 / math.factorial(terms)) for part in parts]
    for power in reversed(range(terms)):
        coefficient = _full(parts[0].type, 1 / math.factorial(power))
        sums = [multiply_add(*pair, coefficient) for pair in zip(sums, parts, strict=True)]
    series = joined(builder, sums)
    # Adding 2^mantissa leaves the biased exponent in the low bits; a shift moves it into place.
    integers = ir.VectorType(ir.IntType(bits), x.type.count)
    exponent = builder.bitcast(builder.fadd(n, _full(x.type, 2.0**mantissa + bias)), integers)
    scale = builder.bitcast(builder.shl(exponent, _full(integers, mantissa)), x.type)
    return builder.fmul(series, scale)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        if a.type.element == INT:
            return getattr(builder, name)(a, b)
        return getattr(builder, f"f{name}")(a, b, flags=_FUSE)

    return emit


_lanewise(_arithmetic("add"), operator.add, operator.iadd)
_lanewise(_arithmetic("sub"), operator.sub, operator.isub)
_lanewise(_arithmetic("mul"), operator.mul, operator.imul)
_lanewise(lambda builder, a, b: builder.fdiv(a, b), operator.truediv)
_lanewise(lambda builder, a: builder.fneg(a), operator.neg)
_lanewise(lambda builder, a: _llvm(builder, "fabs", a), abs)
floor = _lanewise(lambda builder, a: _llvm(builder, "floor", a))
sqrt = _lanewise(lambda builder, a: _llvm(builder, "sqrt", a))
exp = _lanewise(_exp)
maximum = _lanewise(_maximum)
minimum = _lanewise(_minimum)
at_least = _lanewise(_at_least)  # 1 where a ≥ b, else 0


def address_of(context: Any, builder: Any, kinds: Any, values: Any, vector: Any = None) -> Any:
    """The address of array[index], the first two arguments, as one element or as a `vector`."""
    kind, index_kind = kinds[:2]
    indices = [(values[1], index_kind)]
    if isinstance(index_kind, types.BaseTuple):
        indices = list(zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True))
    array = context.make_array(kind)(context, builder, values[0])
    offsets = [context.cast(builder, *index, types.intp) for index in indices]
    address = cgutils.get_item_pointer(context, builder, kind, array, offsets)
    return address if vector is None else builder.bitcast(address, vector.as_pointer())


@intrinsic
def lane_count(typing: Any, array: Any) -> Any:
    """How many of the array's elements make one `Lanes`, as a compile-time constant."""
    count = LanesType(array.dtype).count
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


def _splatter(registers: int) -> Any:
    def splat(typing: Any, array: Any, value: Any) -> Any:
        """`value` in every lane, with the array's precision."""
        lanes = LanesType(array.dtype, registers)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _spread(context, builder, values[1], value, lanes)

        return lanes(array, value), emit

    return intrinsic(splat)


def _loader(registers: int) -> Any:
    def load(typing: Any, array: Any, index: Any) -> Any:
        """The lanes that start at array[index]."""
        lanes = LanesType(array.dtype, registers)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            address = address_of(
                context, builder, signature.args, values, context.get_value_type(lanes)
            )
            return builder.load(address, align=4)

        return lanes(array, index), emit

    return intrinsic(load)


splat, splat_wide = _splatter(1), _splatter(WIDE)
load, load_wide = _loader(1), _loader(WIDE)


@intrinsic
def item(typing: Any, array: Any, index: Any) -> Any:
    """array[index], without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address_of(context, builder, signature.args, values))

    return array.dtype(array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes from array[index] on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = address_of(context, builder, signature.args, values, values[2].type)
        builder.store(values[2], address, align=4)

    return types.void(array, index, lanes), emit


@intrinsic
def add_to(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Add lanes to those that start at array[index], or a number to that element."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = address_of(context, builder, signature.args, values, values[2].type)
        added = builder.fadd(builder.load(address, align=4), values[2], flags=_FUSE)
        builder.store(added, address, align=4)

    return types.void(array, index, lanes), emit


@intrinsic
def store_whole(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes of whole numbers to an array of int32."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        whole = builder.fptosi(values[2], ir.VectorType(INT, lanes.count))
        builder.store(
            whole, address_of(context, builder, signature.args, values, whole.type), align=4
        )

    return types.void(array, index, lanes), emit
