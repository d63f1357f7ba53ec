"""The compiled kernels as PyTorch operators, which share their tensors' memory.

An operator takes only tensors and numbers, so it finds its network through a `handle`.
"""

import weakref
from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stratakan.network import Jet, Network, running
from stratakan.network.packing import Packing
from stratakan.torch.team import torch_team
from stratakan.torch.tensors import TensorPath


class KernelPath:
    """A network's packing for each precision, made on first use."""

    def __init__(self, network: Network) -> None:
        self._own = cache(network.pack)
        self._latest: tuple[object, Packing] | None = None

    def pack(self, weights: Tensor) -> Packing:
        """A packing that reads `weights` in place or, if they are empty, the network's own.

        An optimiser leaves the weights where they are, so the latest packing usually serves.
        """
        weights = weights.contiguous()
        memory, latest = (weights.data_ptr(), weights.numel(), weights.dtype), self._latest
        if latest and latest[0] == memory:
            return latest[1]
        values = weights.numpy(force=True).ravel()
        packing = self._own(values.dtype)
        if len(values):
            packing = packing.reading(values)
        self._latest = memory, packing
        return packing


_PATHS: dict[int, tuple[KernelPath, TensorPath]] = {}
_KEYS = count()


def register(kernels: KernelPath, tensors: TensorPath) -> Tensor:
    """A handle that is valid while its memory lives, be it only in a graph awaiting `backward`."""
    key = np.array([next(_KEYS)])
    _PATHS[key.item()] = kernels, tensors
    weakref.finalize(key, _PATHS.pop, key.item())
    return torch.from_numpy(key)


def _paths(handle: Tensor) -> tuple[KernelPath, TensorPath]:
    return _PATHS[int(handle)]


def _evaluate(x: Tensor, weights: Tensor, handle: Tensor, outputs: int) -> Tensor:
    """[row, output]."""
    packing = _paths(handle)[0].pack(weights)
    y = running.evaluate(packing, Jet(x.numpy(force=True)[None]), torch_team())
    return torch.from_numpy(y[0])


def _evaluate_shape(x: Tensor, weights: Tensor, handle: Tensor, outputs: int) -> Tensor:
    return x.new_empty((x.shape[0], outputs))


def _pull_back(
    x: Tensor, weights: Tensor, handle: Tensor, seeds: Tensor, to_inputs: bool, to_weights: bool
) -> tuple[Tensor, Tensor]:
    """The derivatives of Σ seeds · outputs by x and by the weights; empty if not asked for."""
    packing = _paths(handle)[0].pack(weights)
    jet, adjoints = Jet(x.numpy(force=True)[None]), seeds.numpy(force=True)[None]
    by_weights, by_inputs = running.pull_back(
        packing, jet, adjoints, torch_team(), to_weights=to_weights, to_inputs=to_inputs
    )
    by_weights = by_weights.reshape(weights.shape if to_weights else 0)
    by_inputs = by_inputs.reshape(x.shape if to_inputs else 0)
    return torch.from_numpy(by_inputs), torch.from_numpy(by_weights)


def _pull_back_shapes(
    x: Tensor, weights: Tensor, handle: Tensor, seeds: Tensor, to_inputs: bool, to_weights: bool
) -> tuple[Tensor, Tensor]:
    return x.new_empty(x.shape if to_inputs else 0), x.new_empty(weights.shape if to_weights else 0)


class _Evaluate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, handle: Tensor, outputs: int) -> Tensor:
        ctx.save_for_backward(x, weights)
        ctx.handle = handle
        with torch._C._AutoDispatchBelowAutograd():
            return evaluate(x, weights, handle, outputs)

    @staticmethod
    def backward(ctx: Any, seeds: Tensor) -> tuple[Tensor | None, ...]:
        (x, weights), handle = ctx.saved_tensors, ctx.handle
        to_inputs, to_weights = ctx.needs_input_grad[:2]
        if torch.is_grad_enabled():  # the result will be differentiated in its turn
            by_inputs, by_weights = torch.func.vjp(_paths(handle)[1], x, weights)[1](seeds)
        else:
            by_inputs, by_weights = pull_back(x, weights, handle, seeds, to_inputs, to_weights)
        return by_inputs if to_inputs else None, by_weights if to_weights else None, None, None


_LIBRARY = torch.library.Library("stratakan", "DEF")


def _define(name: str, on_cpu: Callable[..., Any], shapes: Callable[..., Any]) -> Any:
    """`torch.library.custom_op` does the same, but its wrappers cost more than a small layer."""
    _LIBRARY.define(torch.library.infer_schema(on_cpu, mutates_args=(), op_name=name))
    _LIBRARY.impl(name, on_cpu, "CPU")
    torch.library.register_fake(f"stratakan::{name}", shapes, lib=_LIBRARY)
    return getattr(torch.ops.stratakan, name).default


evaluate = _define("evaluate", _evaluate, _evaluate_shape)
pull_back = _define("pull_back", _pull_back, _pull_back_shapes)
_LIBRARY.impl("evaluate", _Evaluate.apply, "Autograd")
