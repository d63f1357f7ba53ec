"""How threads share work without leaving a kernel."""

import os
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from stratakan.arrays import Array
from stratakan.kernels.compiler import inline
from stratakan.kernels.lanes import INT, address_of, intrinsic

_give_way = types.ExternalFunction(
    "SwitchToThread" if os.name == "nt" else "sched_yield", types.intc()
)


@inline
def share_of(rows: int, share: int, shares: int) -> tuple[int, int]:
    return rows * share // shares, rows * (share + 1) // shares


@intrinsic
def count_up(typing: Any, counts: Any, index: Any, step: Any) -> Any:
    """Add to counts[index] atomically, and return what it held."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = address_of(context, builder, signature.args, values)
        return builder.atomic_rmw("add", address, values[2], "seq_cst")

    return counts.dtype(counts, index, counts.dtype), emit


@inline
def wait_for(counts: Array, index: int, least: int) -> None:
    """The core goes to any other thread that wants it meanwhile."""
    while count_up(counts, index, 0) < least:
        _give_way()


@intrinsic
def on_openmp(typing: Any, openmp: Any, shares: Any, arguments: Any) -> Any:
    """Call the enclosing kernel on (0, share, shares, *arguments) for each share, in parallel.

    `openmp` is the address of GOMP_parallel. Its threads never enter Python: passing the GIL
    between them would cost more than a small layer. The result is how many of the calls failed.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero, one = (context.get_constant(types.intp, number) for number in (0, 1))
        frame = cgutils.make_anonymous_struct(builder, [zero, zero, *values[1:]])
        frame = cgutils.alloca_once_value(builder, frame)
        name = builder.module.get_unique_name("take_shares")
        body = ir.Function(builder.module, ir.FunctionType(ir.VoidType(), [frame.type]), name)
        body.linkage, inner = "internal", ir.IRBuilder(body.append_basic_block())

        taken, failed, *rest = (cgutils.gep_inbounds(inner, body.args[0], 0, k) for k in range(4))
        count, others = map(inner.load, rest)
        with cgutils.for_range(inner, count):
            share = inner.atomic_rmw("add", taken, one, "monotonic")
            with inner.if_then(inner.icmp_signed("<", share, count)):
                kinds = (types.intp,) * 3 + tuple(arguments)
                given = zero, share, count, *cgutils.unpack_tuple(inner, others)
                call = context.call_conv.call_function
                status, _ = call(inner, builder.function, types.none, kinds, given)
                inner.atomic_rmw("add", failed, inner.zext(status.is_error, one.type), "monotonic")
        inner.ret_void()

        parallel = ir.FunctionType(ir.VoidType(), [body.type, frame.type, INT, INT])
        entry = builder.inttoptr(values[0], parallel.as_pointer())
        builder.call(entry, [body, frame, INT(0), INT(0)])  # with its usual threads, and no flags
        return builder.load(cgutils.gep_inbounds(builder, frame, 0, 1))

    return types.intp(types.intp, types.intp, arguments), emit
