"""Running a packed network through the kernels, on threads when the work is worth it."""

import numpy as np

from stratakan.arrays import Array
from stratakan.kernels import passes
from stratakan.kernels.threads import POOL, Team
from stratakan.network.jets import Jet
from stratakan.network.packing import Packing


def _checked(packing: Packing, array: Array, nodes: int) -> Array:
    """Kernels check no bounds, so everything that reaches them passes here."""
    if array.ndim != 3 or array.shape[2] != nodes:
        raise ValueError(f"Expected {nodes} columns, but got an array of shape {array.shape[1:]}.")
    array = np.ascontiguousarray(array, packing.program.weights.dtype)
    return array if array.flags.writeable else array.copy()  # or Numba compiles once more


def evaluate(packing: Packing, inputs: Jet, team: Team = POOL) -> Array:
    """The outputs' channels, [channel, row, output]."""
    program = packing.program
    x = _checked(packing, inputs.channels, program.inputs)
    channels, rows, _ = x.shape
    y = np.empty((channels, rows, program.outputs), x.dtype)
    team.run(
        passes.evaluate, team.shares(rows, channels * packing.work), program, x, inputs.pairs, y
    )
    return y


def pull_back(
    packing: Packing,
    inputs: Jet,
    seeds: Array,
    team: Team = POOL,
    *,
    to_weights: bool,
    to_inputs: bool,
) -> tuple[Array, Array]:
    """The derivatives of Σ seeds · outputs by the weights and by the inputs; empty if not asked."""
    return _pull_back(packing, inputs, seeds, team, to_weights, to_inputs, False)[:2]


def jacobian(packing: Packing, inputs: Jet, seeds: Array) -> tuple[Array, Array]:
    """Each row's Σ seeds · outputs by the weights: the positions and values of its non-zeros.

    A position may occur twice in a row, and then the values add.
    """
    return _pull_back(packing, inputs, seeds, POOL, False, False, True)[2:]


def _pull_back(
    packing: Packing,
    inputs: Jet,
    seeds: Array,
    team: Team,
    to_weights: bool,
    to_inputs: bool,
    by_row: bool,
) -> tuple[Array, Array, Array, Array]:
    program = packing.program
    x = _checked(packing, inputs.channels, program.inputs)
    seeds = _checked(packing, seeds, program.outputs)
    (channels, rows, columns), dtype = x.shape, x.dtype
    if seeds.shape[:2] != (channels, rows):
        raise ValueError("Seeds and inputs must have the same channels and rows.")
    if channels > 1 and packing.room.factors:
        raise ValueError("Derivative channels cannot be pulled back through product nodes.")
    shares = team.shares(rows, 2 * channels * packing.work)
    gradient = np.empty(len(program.weights) * to_weights, dtype)
    others = np.empty((shares - 1, len(gradient)), dtype)
    x_adjoint = np.empty((channels * to_inputs, rows, columns), dtype)
    shape = rows, packing.jacobian_width * by_row
    positions, entries = np.empty(shape, np.int32), np.empty(shape, dtype)
    results = gradient, others, x_adjoint, positions, entries
    team.run(passes.pull_back, shares, program, x, inputs.pairs, seeds, *results)
    for share in range(shares - 1):
        gradient += others[share]
    return gradient, x_adjoint, positions, entries
