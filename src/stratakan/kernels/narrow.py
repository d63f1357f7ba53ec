"""The three products of `sweeps` with a row in each lane, for one node of a layer at a time.

One short load fetches a row's weights for a whole run.
"""

import numpy as np

from stratakan.arrays import Array
from stratakan.kernels.compiler import inline
from stratakan.kernels.lanes import (
    WIDE,
    add_to,
    item,
    lane_count,
    load,
    load_wide,
    splat,
    splat_wide,
    store,
)
from stratakan.kernels.program import COPIES, PITCH, Program, Record, Tile, whole_lanes
from stratakan.kernels.shuffles import add_four, gather_four, gather_one, gather_two, total

_TO_NODE, _TO_TERMS, _ONTO_TERMS = range(3)


@inline
def _multiply_run(
    column: Array,
    starts: Array,
    count: int,
    moves: bool,
    terms: Array,
    node: Array,
    rows: int,
    way: int,
) -> None:
    for row in range(0, rows, lane_count(column)):
        if count == 4:
            four = gather_four(column, 0, starts, row)
        elif count == 2:
            four = gather_two(column, 0, starts, row)
        elif moves:
            four = gather_one(column, 0, starts, row)
        else:
            weight = splat(column, item(column, 0))
            four = weight, weight, weight, weight
        value = load(node, row)
        for k in range(4):
            if k == count:
                break
            if way == _TO_NODE:
                value += four[k] * load(terms, k * PITCH + row)
            elif way == _TO_TERMS:
                store(terms, k * PITCH + row, four[k] * value)
            else:
                add_to(terms, k * PITCH + row, four[k] * value)
        if way == _TO_NODE:
            store(node, row, value)


@inline
def multiply(
    program: Program, fan: Record, tile: Tile, plane: int, tape: Array, rows: int, to_nodes: bool
) -> None:
    """nodes += V W or, transposed, V = nodes Wᵀ, with V in that plane and tape[node, row]."""
    for run in program.runs[fan.first_run : fan.end_run]:
        terms, starts = tile.terms[plane, run.term], tile.starts[run.term]
        for j in range(fan.width):
            way = _TO_NODE if to_nodes else _ONTO_TERMS if j else _TO_TERMS
            node, column = tape[fan.target + j], program.weights[run.weights + j :]
            if run.choices == 1:
                _multiply_run(column, starts, 1, False, terms, node, rows, way)
                continue
            if fan.width > 1:
                for function in range(run.choices + run.count - 1):
                    store(tile.staged, function, item(column, function * fan.width))
                column = tile.staged
            if run.count == 4:  # each is unrolled when inlined
                _multiply_run(column, starts, 4, True, terms, node, rows, way)
            elif run.count == 2:
                _multiply_run(column, starts, 2, True, terms, node, rows, way)
            else:
                _multiply_run(column, starts, 1, True, terms, node, rows, way)


@inline
def add_gradient(
    gradient: Array, program: Program, fan: Record, tile: Tile, plane: int, tape: Array, rows: int
) -> None:
    for run in program.runs[fan.first_run : fan.end_run]:
        terms, starts = tile.terms[plane, run.term], tile.starts[run.term]
        for j in range(fan.width):
            into, node = gradient[run.weights + j :], tape[fan.target + j]
            add_by_start(into, fan.width, run.count, run.choices, starts, terms, node, tile, rows)


@inline
def _dot(a: Array, b: Array, rows: int) -> float:
    lanes, most, rest = lane_count(a), splat_wide(a, 0), splat(a, 0)
    whole = rows // (WIDE * lanes) * WIDE * lanes
    for row in range(0, whole, WIDE * lanes):
        most += load_wide(a, row) * load_wide(b, row)
    for row in range(whole, rows, lanes):
        rest += load(a, row) * load(b, row)
    return total(most) + total(rest)


@inline
def add_by_start(
    into: Array,
    stride: int,
    count: int,
    choices: int,
    starts: Array,
    terms: Array,
    factors: Array,
    tile: Tile,
    rows: int,
) -> None:
    """into[(starts[row] + k) · stride] += factors[row] · the kth of `count` terms from these on.

    Each start first gets four sums of its own. Neighbouring rows often share a start, and would
    each wait for the other's addition to reach memory, so they take turns among copies of them.
    """
    lanes, sums, places = lane_count(into), tile.staged, tile.places[0]
    if choices == 1:
        add_to(into, 0, _dot(factors, terms, rows))
        return
    copies, span = COPIES if 8 * choices < rows else 1, whole_lanes(4 * choices, into)
    for at in range(0, copies * span, lanes):
        store(sums, at, splat(sums, 0))
    for lane in range(lane_count(places)):
        store(places, lane, np.int32((lane & copies - 1) * span))
    turns = load(places, 0)
    for row in range(0, rows, lane_count(places)):
        store(places, row, 4 * load(starts, row) + turns)
    second, third, fourth = min(1, count - 1), min(2, count - 1), count - 1  # repeats go unread
    for row in range(0, rows, lanes):
        factor = load(factors, row)
        a, b = factor * load(terms, row), factor * load(terms, second * PITCH + row)
        c, d = factor * load(terms, third * PITCH + row), factor * load(terms, fourth * PITCH + row)
        add_four(sums, 0, places, row, (a, b, c, d))
    for copy in range(1, copies):
        for at in range(0, span, lanes):
            add_to(sums, at, load(sums, copy * span + at))
    for k in range(count):
        for start in range(choices):
            add_to(into, (start + k) * stride, item(sums, 4 * start + k))
