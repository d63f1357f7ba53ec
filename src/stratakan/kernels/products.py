"""Product nodes and their weighted sum, for one row at a time and lanes of centres.

The table holds (a, b) of Matérn's polynomial, each input's rate, then the centres input by input.
"""

from stratakan.kernels.compiler import helper, inline
from stratakan.kernels.lanes import (
    WIDE,
    Lanes,
    add_to,
    at_least,
    exp,
    item,
    lane_count,
    load_wide,
    minimum,
    splat_wide,
    store,
)
from stratakan.kernels.program import GAUSSIAN, Program, Record, Tile
from stratakan.kernels.shuffles import total

# Tile.partials[i] holds edge i's k′/k and k″/k, the sum's ∂/∂xᵢ, and each of its ∂²/∂xᵢ∂xⱼ.
_FIRST_LOG, _SECOND_LOG, _FIRST, _SECOND = range(4)
_FAR = 300  # length scales at which an edge is as good as zero


@inline
def _nodes(
    program: Program, tile: Tile, fan: Record, row: int, centre: int, logs: bool, gaussian: bool
) -> Lanes:
    """The nodes from `centre` on; with `logs`, each edge's k′/k and k″/k are left in the tile."""
    table, basis = program.table, program.expansions[fan.begin]
    a, b, rates = table[basis.table], table[basis.table + 1], basis.table + 2
    exponent, product = splat_wide(table, 0), splat_wide(table, 1)
    for i in range(basis.terms):
        centres = load_wide(table, rates + basis.terms + i * basis.cells + centre)
        rate = item(table, rates + i)
        step = (item(tile.nodes, (0, item(program.slots, fan.source + i), row)) - centres) * rate
        if gaussian:
            exponent += step * step
            first, second = -step, step * step - 1
        else:
            s = minimum(abs(step), _FAR)
            polynomial = (b * s + a) * s + 1
            exponent, product = exponent + s, product * polynomial
            ratio = (2 * b * s + a) / polynomial
            first = (ratio - 1) * (at_least(step, 0) - at_least(0, step))
            second = 2 * b / polynomial - 2 * ratio + 1
        if logs:
            store(tile.partials, (i, _FIRST_LOG, 0), first * rate)
            store(tile.partials, (i, _SECOND_LOG, 0), second * rate * rate)
    if gaussian:
        exponent *= 0.5
    return product * exp(-exponent) * at_least(_FAR, exponent)


@inline
def _weighted(
    program: Program, tile: Tile, fan: Record, row: int, centre: int, logs: bool
) -> Lanes:
    basis = program.expansions[fan.begin]
    weights = load_wide(program.weights, basis.weights + centre)
    if basis.kind == GAUSSIAN:  # a copy of the loop for each kind keeps both in registers
        return weights * _nodes(program, tile, fan, row, centre, logs, True)
    return weights * _nodes(program, tile, fan, row, centre, logs, False)


@inline
def _partials(program: Program, tile: Tile, fan: Record, row: int, order: int) -> None:
    """Leave the sum's derivatives with respect to its own inputs in the tile, still in lanes."""
    basis, partials = program.expansions[fan.begin], tile.partials
    inputs, zero = basis.terms, splat_wide(partials, 0)
    for i in range(inputs):
        for j in range(_FIRST, _SECOND + (inputs if order > 1 else 0)):
            store(partials, (i, j, 0), zero)
    for centre in range(0, basis.cells, WIDE * lane_count(partials)):
        weighted = _weighted(program, tile, fan, row, centre, True)
        for i in range(inputs):
            first = weighted * load_wide(partials, (i, _FIRST_LOG, 0))
            add_to(partials, (i, _FIRST, 0), first)
            for j in range(inputs if order > 1 else 0):
                own = weighted * load_wide(partials, (i, _SECOND_LOG, 0))
                mixed = first * load_wide(partials, (j, _FIRST_LOG, 0))
                add_to(partials, (i, _SECOND + j, 0), own if i == j else mixed)


@helper
def product_forward(program: Program, tile: Tile, fan: Record, rows: int) -> None:
    basis, nodes, sources = program.expansions[fan.begin], tile.nodes, program.slots[fan.source :]
    inputs, channels = basis.terms, len(nodes)
    for row in range(rows):
        value = splat_wide(nodes, 0)
        for centre in range(0, basis.cells, WIDE * lane_count(nodes)):
            value += _weighted(program, tile, fan, row, centre, False)
        nodes[0, fan.target, row] = total(value)
        if channels == 1:
            continue
        _partials(program, tile, fan, row, 2 if len(tile.pairs) else 1)
        for i in range(inputs):
            first = total(load_wide(tile.partials, (i, _FIRST, 0)))
            for channel in range(1, channels):
                nodes[channel, fan.target, row] += first * nodes[channel, sources[i], row]
            for pair in range(len(tile.pairs)):
                for j in range(inputs):
                    nodes[channels - len(tile.pairs) + pair, fan.target, row] += (
                        total(load_wide(tile.partials, (i, _SECOND + j, 0)))
                        * nodes[tile.pairs[pair, 0], sources[i], row]
                        * nodes[tile.pairs[pair, 1], sources[j], row]
                    )


@helper
def product_backward(program: Program, tile: Tile, fan: Record, rows: int) -> None:
    """Pass the adjoint of the value back. Product nodes are solved for, never trained."""
    inputs = program.expansions[fan.begin].terms
    for row in range(rows):
        _partials(program, tile, fan, row, 1)
        for i in range(inputs):
            first = total(load_wide(tile.partials, (i, _FIRST, 0)))
            slot = program.slots[fan.source + i]
            tile.adjoints[0, slot, row] += first * tile.adjoints[0, fan.target, row]
