"""The three products of `sweeps` with a node in each lane, for one row at a time.

A row takes only the weights of its own terms, so the size of a basis hardly matters. The layer's
sums lie `across` the tile, and a fan's weights are `staged` in the same whole lanes.
"""

from typing import Any

import numpy as np

from stratakan.arrays import Array
from stratakan.kernels.compiler import inline
from stratakan.kernels.lanes import Lanes, add_to, item, lane_count, load, splat, store
from stratakan.kernels.program import (
    ADJOINT,
    GROUP,
    PITCH,
    TILE,
    Program,
    Record,
    Tile,
    whole_lanes,
)
from stratakan.kernels.shuffles import totals
from stratakan.kernels.tapes import transpose

_PANEL = 8  # vectors of nodes in a loop that is unrolled, since a row is too brief for any set-up


@inline
def exchange(tile: Tile, tape: Array, fan: Record, rows: int, to_tape: bool) -> None:
    """Add what lies across the tile to the layer's nodes on a tape, or copy it back."""
    layer = tile.numbers[fan.target : fan.target + fan.width]
    transpose(tile.row_places, tape, layer, tile.across, tile.numbers[:rows], to_tape)


@inline
def add_outputs(
    program: Program, fan: Record, tile: Tile, plane: int, sums: Array, rows: int
) -> None:
    """`plane` holds the terms' values, and sums[row, node of the layer] receives."""
    _stage(program, fan, tile.staged)
    _multiply(program, fan, tile, plane, sums, rows, True)


@inline
def add_gradient(
    gradient: Array,
    program: Program,
    fan: Record,
    tile: Tile,
    plane: int,
    adjoints: Array,
    rows: int,
) -> None:
    staged, width, lanes = tile.staged, fan.width, lane_count(gradient)
    at, stride, whole = 0, whole_lanes(width, staged), width // lanes * lanes
    for i in range(0, fan.functions * stride, lanes):
        store(staged, i, splat(staged, 0))
    _multiply(program, fan, tile, plane, adjoints, rows, False)
    for basis in program.expansions[fan.begin : fan.end]:
        for first in range(basis.weights, basis.weights + basis.size * width, width):
            for j in range(0, whole, lanes):
                add_to(gradient, first + j, load(staged, at + j))
            for j in range(whole, width):
                add_to(gradient, first + j, item(staged, at + j))
            at += stride


@inline
def _stage(program: Program, fan: Record, staged: Array) -> None:
    """Copy the weights to staged[function of the fan, node]. Spare lanes get others, or zeros."""
    weights, width, lanes = program.weights, fan.width, lane_count(staged)
    at, stride = 0, whole_lanes(width, staged)
    for basis in program.expansions[fan.begin : fan.end]:
        for first in range(basis.weights, basis.weights + basis.size * width, width):
            if first + stride <= len(weights):
                for j in range(0, stride, lanes):
                    store(staged, at + j, load(weights, first + j))
            else:
                store(staged, at + stride - lanes, splat(staged, 0))
                for j in range(width):
                    store(staged, at + j, item(weights, first + j))
            at += stride


@inline
def _multiply(
    program: Program, fan: Record, tile: Tile, plane: int, across: Array, rows: int, to_nodes: bool
) -> None:
    """across += V staged or, transposed, staged += Vᵀ across.

    Runs go in groups of up to five terms, of which at most one run moves with the row. Rows where
    it has the same start then share all their weights, which stay in registers. `firsts` holds
    where each term's weights are staged at start 0, then how far they move with each start.
    """
    runs, stride = program.runs[fan.first_run : fan.end_run], whole_lanes(fan.width, across)
    lanes, links, firsts, end = lane_count(across), tile.links, tile.places[0], 0
    while end < len(runs):
        term, count, key = runs[end].term, 0, runs[end]
        for run in runs[end:]:
            if count and (count + run.count > GROUP or min(key.choices, run.choices) > 1):
                break
            for k in range(run.count):
                firsts[count + k] = (run.function + k) * stride
                firsts[GROUP + count + k] = stride * (run.choices > 1)
            end, count, key = end + 1, count + run.count, run if run.choices > 1 else key
        _chain(links, tile.starts[key.term], key.choices, rows)
        terms, staged = tile.terms[plane, term], tile.staged
        for start in range(key.choices):
            head = item(links, TILE + 1 + start)
            for j in range(0, stride if head < TILE else 0, 2 * lanes):
                panel = j, min(j + lanes, stride - lanes)
                _walk(staged, firsts, start, count, terms, across, panel, links, head, to_nodes)


@inline
def _chain(links: Array, starts: Array, choices: int, rows: int) -> None:
    """links[row] is the row before it with the same start, or TILE. Each start's last follows."""
    for at in range(TILE, TILE + 1 + choices):
        store(links, at, np.uint32(TILE))
    for row in range(rows):
        head = TILE + 1 + item(starts, row) * (choices > 1)
        store(links, row, item(links, head))
        store(links, head, np.uint32(row))


@inline
def _walk(
    staged: Array,
    firsts: Array,
    start: int,
    count: int,
    terms: Array,
    across: Array,
    panel: tuple[int, int],
    links: Array,
    row: int,
    to_nodes: bool,
) -> None:
    """One chain of rows, for two vectors of nodes, which are the same if only one is left."""
    (j, other), last = panel, count - 1
    p, q, r, s = min(1, last) * PITCH, min(2, last) * PITCH, min(3, last) * PITCH, last * PITCH
    left = _weights(staged, firsts, start, count if to_nodes else 0, j)
    right = _weights(staged, firsts, start, count if to_nodes else 0, other)
    ahead = item(links, row)  # read early, so that the walk never waits for it
    while row < TILE:
        values = (
            item(terms, row),
            item(terms, p + row),
            item(terms, q + row),
            item(terms, r + row),
            item(terms, s + row),
        )
        a, b = load(across, (row, j)), load(across, (row, other))
        if to_nodes:
            store(across, (row, j), _add_products(a, values, left))
            store(across, (row, other), _add_products(b, values, right))
        else:
            left, right = _add_scaled(left, values, a), _add_scaled(right, values, b)
        row, ahead = ahead, item(links, ahead)
    for k in range(GROUP):
        if k < count and not to_nodes:
            add_to(staged, _place(firsts, k, start) + j, left[k])
            if other > j:
                add_to(staged, _place(firsts, k, start) + other, right[k])


@inline
def _place(firsts: Array, k: int, start: int) -> int:
    return item(firsts, k) + item(firsts, GROUP + k) * start


@inline
def _weights(staged: Array, firsts: Array, start: int, count: int, j: int) -> Any:
    zero = splat(staged, 0)
    return (
        load(staged, _place(firsts, 0, start) + j) if count > 0 else zero,
        load(staged, _place(firsts, 1, start) + j) if count > 1 else zero,
        load(staged, _place(firsts, 2, start) + j) if count > 2 else zero,
        load(staged, _place(firsts, 3, start) + j) if count > 3 else zero,
        load(staged, _place(firsts, 4, start) + j) if count > 4 else zero,
    )


@inline
def _add_products(start: Lanes, factors: Any, five: Any) -> Lanes:
    (a, b, c, d, e), (p, q, r, s, t) = five, factors
    return start + p * a + q * b + r * c + s * d + t * e


@inline
def _add_scaled(sums: Any, factors: Any, lanes: Lanes) -> Any:
    (a, b, c, d, e), (p, q, r, s, t) = sums, factors
    return a + p * lanes, b + q * lanes, c + r * lanes, d + s * lanes, e + t * lanes


@inline
def term_adjoints(
    program: Program, fan: Record, tile: Tile, needed: int, adjoints: Array, rows: int
) -> None:
    """Fill the ADJOINT plane, from the first `needed` term on."""
    places, stride = tile.places, whole_lanes(fan.width, adjoints)
    _stage(program, fan, tile.staged)
    for run in program.runs[fan.first_run : fan.end_run]:
        step = stride * (run.choices > 1)
        for k in range(run.count):
            term, first = run.term + k, (run.function + k) * stride
            for row in range(0, rows, lane_count(places)):
                store(places, (term, row), load(tile.starts, (run.term, row)) * step + first)
    for term in range(fan.terms, needed + -(-(fan.terms - needed) // GROUP) * GROUP):
        for row in range(0, rows, lane_count(places)):
            store(places, (term, row), splat(places, 0))
    for term in range(needed, fan.terms, GROUP):
        for j in range(0, stride, _PANEL * lane_count(adjoints)):
            _dot_group(tile, term, adjoints, j, stride, rows)


@inline
def _dot_group(tile: Tile, term: int, adjoints: Array, first: int, end: int, rows: int) -> None:
    """Each row leaves its dot products in lanes, and `totals` sums several rows' at once."""
    lanes, staged, spare = lane_count(adjoints), tile.staged[first:], tile.spare
    places, result = tile.places[term], tile.terms[ADJOINT, term]
    for row in range(whole_lanes(rows, staged)):
        p, q, r = item(places, row), item(places, PITCH + row), item(places, 2 * PITCH + row)
        s, t = item(places, 3 * PITCH + row), item(places, 4 * PITCH + row)
        zero, lane = splat(staged, -0.0), row & lanes - 1
        dots = zero, zero, zero, zero, zero
        for j in range(0, _PANEL * lanes, lanes):
            five = (
                load(staged, p + j),
                load(staged, q + j),
                load(staged, r + j),
                load(staged, s + j),
                load(staged, t + j),
            )
            dots = _add_scaled(dots, five, load(adjoints, (row, first + j)))
            if j + lanes >= end - first:
                break
        for k in range(GROUP):
            store(spare, (k * lanes + lane) * lanes, dots[k])
        if lane == lanes - 1:
            for k in range(GROUP):
                at, sums = k * PITCH + row - lane, totals(spare, k * lanes * lanes)
                store(result, at, sums + load(result, at) if first else sums)
