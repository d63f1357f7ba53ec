"""How threads share work without leaving a kernel."""

import os
from typing import Any

from numba import types

from stratakan.arrays import Array
from stratakan.kernels.compiler import inline
from stratakan.kernels.lanes import address_of, intrinsic

_give_way = types.ExternalFunction(
    "SwitchToThread" if os.name == "nt" else "sched_yield", types.intc()
)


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
