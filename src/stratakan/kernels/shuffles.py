"""Moving numbers between lanes: gathers, scatters and sums across a vector.

Gather instructions fetch one number at a time. Four adjacent numbers for each lane take one short
load each, and a transposition.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from stratakan.kernels.lanes import INT, LanesType, address_of, intrinsic, joined, shuffle


def _transposed(builder: Any, four: Any) -> list[Any]:
    """Four vectors, each 4 × 4 block of which is transposed."""
    count = four[0].type.count

    def mixed(a: Any, b: Any, pattern: tuple[int, ...]) -> Any:
        order = (block + p % 4 + p // 4 * count for block in range(0, count, 4) for p in pattern)
        return shuffle(builder, a, b, order)

    a, b, c, d = four
    halves = [(mixed(a, b, p), mixed(c, d, p)) for p in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mixed(*half, p) for half in halves for p in ((0, 1, 4, 5), (2, 3, 6, 7))]


def _quartets(context: Any, builder: Any, signature: Any, values: Any, count: int) -> list[Any]:
    """For each lane, the address of array[index] moved on by places[at + lane]: four arguments."""
    start = address_of(context, builder, signature.args, values)
    places = address_of(context, builder, signature.args[2:], values[2:])
    steps = (builder.load(builder.gep(places, [INT(lane)])) for lane in range(count))
    quartet = ir.VectorType(context.get_value_type(signature.args[0].dtype), 4)
    return [builder.bitcast(builder.gep(start, [step]), quartet.as_pointer()) for step in steps]


def _gatherer(count: int) -> Any:
    def gather_run(typing: Any, array: Any, index: Any, places: Any, at: Any) -> Any:
        """Four `Lanes`: the elements 0, 1, … past array[index] and each lane's place, then 0."""
        lanes = LanesType(array.dtype)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            run = ir.VectorType(context.get_value_type(array.dtype), count)
            addresses = _quartets(context, builder, signature, values, lanes.count)
            loaded = [
                builder.load(builder.bitcast(a, run.as_pointer()), align=4) for a in addresses
            ]
            order = [min(k, count) for k in range(4)]
            loaded = [shuffle(builder, v, ir.Constant(run, ir.Undefined), order) for v in loaded]
            four = _transposed(builder, [joined(builder, loaded[k::4]) for k in range(4)])
            four[count:] = [ir.Constant(four[0].type, None)] * (4 - count)
            return context.make_tuple(builder, signature.return_type, four)

        return types.UniTuple(lanes, 4)(array, index, places, at), emit

    return intrinsic(gather_run)


gather_one, gather_two, gather_four = map(_gatherer, (1, 2, 4))


def _scatterer(adds: bool) -> Any:
    def scatter(typing: Any, array: Any, index: Any, places: Any, at: Any, four: Any) -> Any:
        """The transpose of `gather_four`. Where it adds, lanes may share a place."""

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            blocks = _transposed(builder, cgutils.unpack_tuple(builder, values[4]))
            addresses = _quartets(context, builder, signature, values, four.dtype.count)
            for lane, address in enumerate(addresses):
                block, first = blocks[lane % 4], lane // 4 * 4
                quartet = shuffle(builder, block, block, range(first, first + 4))
                if adds:
                    quartet = builder.fadd(builder.load(address, align=4), quartet)
                builder.store(quartet, address, align=4)

        return types.void(array, index, places, at, four), emit

    return intrinsic(scatter)


store_four, add_four = _scatterer(adds=False), _scatterer(adds=True)


@intrinsic
def gather(typing: Any, array: Any, index: Any, offsets: Any) -> Any:
    """For each lane, the element that lies `offsets` (whole floats) past array[index]."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = address_of(context, builder, signature.args, values)
        steps = builder.fptosi(values[2], ir.VectorType(INT, offsets.count))
        result = ir.Constant(values[2].type, ir.Undefined)
        for lane in map(INT, range(offsets.count)):
            value = builder.load(builder.gep(address, [builder.extract_element(steps, lane)]))
            result = builder.insert_element(result, value, lane)
        return result

    return offsets(array, index, offsets), emit


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum over lanes, by halving."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = values[0]
        while (half := value.type.count // 2) > 0:
            halves = (shuffle(builder, value, value, range(s, s + half)) for s in (0, half))
            value = builder.fadd(*halves)
        return builder.extract_element(value, INT(0))

    return lanes.dtype(lanes), emit


@intrinsic
def totals(typing: Any, array: Any, index: Any) -> Any:
    """Lane k is the `total` of the kth `Lanes` from array[index] on."""
    lanes = LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, count = context.get_value_type(lanes), lanes.count
        address = address_of(context, builder, signature.args, values, vector)
        sums = [builder.load(builder.gep(address, [INT(k)]), align=4) for k in range(count)]
        bit = 1
        while len(sums) > 1:  # a lane keeps a's sum if its number lacks the bit, or else b's
            kept = [k + count * bool(k & bit) for k in range(count)]
            moved = [k ^ bit for k in kept]
            pairs = zip(sums[::2], sums[1::2], strict=True)
            sums = [builder.fadd(*(shuffle(builder, *p, o) for o in (kept, moved))) for p in pairs]
            bit *= 2
        return sums[0]

    return lanes(array, index), emit
