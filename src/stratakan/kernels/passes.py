"""Whole passes over rows: values, gradients and Jacobians.

Inputs, outputs and `seeds` (the outputs' adjoints) are all [channel, row, node]. `Team.run` gives
the first three arguments, which say who does which rows.
"""

import numpy as np

from stratakan.arrays import Array
from stratakan.kernels.compiler import helper, kernel
from stratakan.kernels.expansions import contracting_hats
from stratakan.kernels.lanes import add_to, item, lane_count, load, splat, store
from stratakan.kernels.program import (
    CONTRACTIONS,
    LEVELS,
    TILE,
    Program,
    Record,
    Tile,
    new_tile,
)
from stratakan.kernels.shuffles import total
from stratakan.kernels.sweeps import backward, channel_terms, forward
from stratakan.kernels.tapes import clear, transpose
from stratakan.kernels.turns import on_openmp, share_of


@kernel
def evaluate(
    openmp: int, share: int, shares: int, program: Program, x: Array, pairs: Array, y: Array
) -> None:
    if openmp:
        if on_openmp(openmp, shares, (program, x, pairs, y)):
            raise MemoryError
        return
    begin, end = share_of(x.shape[1], share, shares)
    tile, outputs = new_tile(program, len(x), end - begin, pairs), program.slots[: program.outputs]
    for first in range(begin, end, TILE):
        chosen = np.arange(first, min(first + TILE, end))
        forward(program, tile, x, chosen, False)
        transpose(tile.row_places, tile.nodes, outputs, y, chosen, to_tape=False)


@kernel
def pull_back(
    openmp: int,
    share: int,
    shares: int,
    program: Program,
    x: Array,
    pairs: Array,
    seeds: Array,
    gradient: Array,
    others: Array,
    x_adjoint: Array,
    positions: Array,
    entries: Array,
) -> None:
    """Differentiate Σ seeds · outputs. Each result is skipped if its array is empty.

    The derivative by the weights goes to `gradient`, or for later shares to the `others`; and row
    by row, as a sparse Jacobian, to `positions` and `entries`. That by the inputs is `x_adjoint`.
    """
    if openmp:
        arguments = program, x, pairs, seeds, gradient, others, x_adjoint, positions, entries
        if on_openmp(openmp, shares, arguments):
            raise MemoryError
        return
    begin, end = share_of(x.shape[1], share, shares)
    tile = new_tile(program, len(x), end - begin, pairs)
    gradient = others[share - 1] if share else gradient
    inputs, outputs = tile.numbers[: program.inputs], program.slots[: program.outputs]
    for at in range(len(gradient)):
        gradient[at] = 0
    for first in range(begin, end, TILE):
        chosen, column = np.arange(first, min(first + TILE, end)), entries.shape[1]
        forward(program, tile, x, chosen, True)
        clear(tile.adjoints)
        transpose(tile.row_places, tile.adjoints, outputs, seeds, chosen, to_tape=True)
        for index in range(len(program.fans) - 1, -1, -1):
            fan = program.fans[index]
            backward(program, tile, fan, len(chosen), gradient, x_adjoint.size > 0)
            if entries.size and not fan.is_product:
                rows = slice(first, first + len(chosen))
                column = _write_jacobian(program, tile, fan, positions[rows], entries[rows], column)
        transpose(tile.row_places, tile.adjoints, inputs, x_adjoint, chosen, to_tape=False)


@helper
def _write_jacobian(
    program: Program, tile: Tile, fan: Record, positions: Array, entries: Array, end: int
) -> int:
    """Fill the fan's columns, which come just before `end`, and return the first of them.

    There is one for each term and node of the layer, then one for each level of a fractal.
    """
    terms, width, target, rows = tile.terms, fan.width, fan.target, len(entries)
    for basis in program.expansions[fan.begin : fan.end]:
        for hat in contracting_hats(basis):
            end -= 1
            for row in range(rows):
                positions[row, end] = basis.contractions + tile.starts[hat, row]
                entries[row, end] = terms[LEVELS, hat, row] * terms[CONTRACTIONS, hat, row]
    begin = end - fan.terms * width
    for channel in range(len(tile.nodes)):
        plane, adjoints = channel_terms(tile, fan, channel, rows), tile.adjoints[channel, target:]
        for run in program.runs[fan.first_run : fan.end_run]:
            starts, step = tile.starts[run.term], width * (run.choices > 1)
            for term in range(run.term, run.term + run.count):
                first = run.weights + (term - run.term) * width
                for j in range(width):
                    column = begin + term * width + j
                    for row in range(rows):
                        entry = item(terms, (plane, term, row)) * item(adjoints, (j, row))
                        if channel:
                            add_to(entries, (row, column), entry)
                        else:
                            store(entries, (row, column), entry)
                            position = first + item(starts, row) * step + j
                            store(positions, (row, column), np.int32(position))
    return begin


@helper
def add_misfit_gradient(
    program: Program,
    tile: Tile,
    x: Array,
    targets: Array,
    scales: Array,
    batch: Array,
    gradient: Array,
) -> float:
    """Add the gradient of Σ (scales · (outputs − targets))² over the rows in `batch`; return it."""
    loss, misses = 0.0, tile.spare
    for first in range(0, len(batch), TILE):
        chosen = batch[first : first + TILE]
        forward(program, tile, x, chosen, False)
        clear(tile.adjoints)
        for j in range(program.outputs):
            node, weight, squares = program.slots[j], scales[j] * scales[j], splat(x, 0)
            store(misses, (len(chosen) - 1) // lane_count(x) * lane_count(x), squares)
            for row in range(len(chosen)):
                target = item(targets, (item(chosen, row), j))
                store(misses, row, item(tile.nodes, (0, node, row)) - target)
            for row in range(0, len(chosen), lane_count(x)):
                miss = load(misses, row)
                add_to(tile.adjoints, (0, node, row), 2 * weight * miss)
                squares += miss * miss
            loss += weight * total(squares)
        for index in range(len(program.fans) - 1, -1, -1):
            backward(program, tile, program.fans[index], len(chosen), gradient, False)
    return loss
