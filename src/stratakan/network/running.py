"""Running a packed network through the kernels, on threads when the work is worth it."""

import numpy as np

from stratakan.arrays import Array
from stratakan.kernels import passes
from stratakan.kernels.program import aligned_zeros
from stratakan.kernels.threads import run_all, split_rows
from stratakan.network.jets import Jet
from stratakan.network.packing import Packing


def _checked(packing: Packing, array: Array, nodes: int) -> Array:
    """Kernels check no bounds, so everything that reaches them passes here."""
    if array.ndim != 3 or array.shape[2] != nodes:
        raise ValueError(f"Expected {nodes} columns, but got an array of shape {array.shape[1:]}.")
    array = np.ascontiguousarray(array, packing.program.weights.dtype)
    return array if array.flags.writeable else array.copy()  # or Numba compiles once more


def evaluate(packing: Packing, inputs: Jet) -> Array:
    """The outputs' channels, [channel, row, output]."""
    program = packing.program
    x = _checked(packing, inputs.channels, program.inputs)
    y = np.zeros((*x.shape[:2], program.outputs), x.dtype)
    blocks = split_rows(x.shape[1], len(x) * packing.work)
    run_all(lambda rows: passes.evaluate(*rows, program, x, inputs.pairs, y), blocks)
    return y


def pull_back(
    packing: Packing, inputs: Jet, seeds: Array, *, to_weights: bool, to_inputs: bool
) -> tuple[Array, Array]:
    """The derivatives of Σ seeds · outputs by the weights and by the inputs; empty if not asked."""
    gradient, x_adjoint, _, _ = _pull_back(packing, inputs, seeds, to_weights, to_inputs, False)
    return gradient, x_adjoint


def jacobian(packing: Packing, inputs: Jet, seeds: Array) -> tuple[Array, Array]:
    """Each row's Σ seeds · outputs by the weights: the positions and values of its non-zeros.

    A position may occur twice in a row, and then the values add.
    """
    return _pull_back(packing, inputs, seeds, False, False, True)[2:]


def _pull_back(
    packing: Packing, inputs: Jet, seeds: Array, to_weights: bool, to_inputs: bool, by_row: bool
) -> tuple[Array, Array, Array, Array]:
    program = packing.program
    x = _checked(packing, inputs.channels, program.inputs)
    seeds = _checked(packing, seeds, program.outputs)
    if seeds.shape[:2] != x.shape[:2]:
        raise ValueError("Seeds and inputs must have the same channels and rows.")
    if len(x) > 1 and program.most_factors:
        raise ValueError("Derivative channels cannot be pulled back through product nodes.")
    x_adjoint = np.zeros((len(x) * to_inputs, *x.shape[1:]), x.dtype)
    shape = (x.shape[1], packing.jacobian_width * by_row)
    positions, entries = np.empty(shape, np.int32), np.empty(shape, x.dtype)

    def run(rows: tuple[int, int]) -> Array:
        gradient = aligned_zeros(len(program.weights) * to_weights, program.weights)
        results = gradient, x_adjoint, positions, entries
        passes.pull_back(*rows, program, x, inputs.pairs, seeds, *results)
        return gradient

    gradient, *others = run_all(run, split_rows(x.shape[1], 3 * len(x) * packing.work))
    for other in others:
        gradient += other
    return gradient, x_adjoint, positions, entries
