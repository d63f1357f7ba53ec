"""The forward and backward sweeps of one tile of rows through a program.

A fan's terms are a sparse matrix V, which meets its weights W in three products:

    nodes += V W        V̄ = adjoints Wᵀ, at the non-zeros of V        W̄ += Vᵀ adjoints

`narrow` and `wide` each do all three. A basis function B takes a node's channels x to B(x), B′ x_a
and B′ x_ab + B″ x_a x_b. The backward sweep is the transpose of that, and so needs B‴.
"""

from stratakan.arrays import Array
from stratakan.kernels import narrow, wide
from stratakan.kernels.compiler import helper, inline
from stratakan.kernels.expansions import contracting_hats, contraction_adjoints, expand
from stratakan.kernels.lanes import (
    WIDE,
    Lanes,
    add_to,
    lane_count,
    load,
    load_wide,
    splat_wide,
    store,
)
from stratakan.kernels.products import product_backward, product_forward
from stratakan.kernels.program import (
    ADJOINT,
    CHANNEL,
    CONTRACTIONS,
    FRACTAL,
    LEVELS,
    Program,
    Record,
    Tile,
)
from stratakan.kernels.tapes import clear, transpose


@inline
def highest_order(tile: Tile) -> int:
    return 2 if len(tile.pairs) else min(1, len(tile.nodes) - 1)


@inline
def _pair(tile: Tile, channel: int) -> tuple[int, int]:
    """The two first derivatives of which a channel is the second; (0, 0) if it is not one."""
    pair = channel - len(tile.nodes) + len(tile.pairs)
    return (tile.pairs[pair, 0], tile.pairs[pair, 1]) if pair >= 0 else (0, 0)


@inline
def channel_terms(tile: Tile, fan: Record, channel: int, rows: int) -> int:
    """The plane that holds the terms' values in a channel, after working them out if need be."""
    if channel == 0:
        return 0
    nodes, terms, source, (a, b) = tile.nodes, tile.terms, fan.source, _pair(tile, channel)
    for row in range(0, rows, lane_count(nodes)):
        own = load(nodes, (channel, source, row))
        both = load(nodes, (a, source, row)) * load(nodes, (b, source, row))
        for term in range(fan.terms):
            value = load(terms, (1, term, row)) * own
            if a:
                value += load(terms, (2, term, row)) * both
            store(terms, (CHANNEL, term, row), value)
    return CHANNEL


@helper
def forward(program: Program, tile: Tile, x: Array, chosen: Array, hidden_only: bool) -> None:
    """Fill the nodes from those rows of x."""
    rows, inputs = len(chosen), tile.numbers[: program.inputs]
    clear(tile.nodes)
    transpose(tile.row_places, tile.nodes, inputs, x, chosen, to_tape=True)
    for fan in program.fans:
        if hidden_only and not fan.is_hidden:
            continue
        if fan.is_product:
            product_forward(program, tile, fan, rows)
            continue
        expand(program, tile, fan, rows, highest_order(tile))
        if fan.is_wide and fan.is_first:
            clear(tile.across)
        for channel in range(len(tile.nodes)):
            plane = channel_terms(tile, fan, channel, rows)
            if fan.is_wide:
                wide.add_outputs(program, fan, tile, plane, tile.across[channel], rows)
            else:
                narrow.multiply(program, fan, tile, plane, tile.nodes[channel], rows, to_nodes=True)
        if fan.is_wide and fan.is_last:
            wide.exchange(tile, tile.nodes, fan, rows, to_tape=True)


@helper
def backward(
    program: Program, tile: Tile, fan: Record, rows: int, gradient: Array, to_inputs: bool
) -> None:
    """Carry one fan's adjoints back, adding to the weights' `gradient` unless that is empty.

    The fan's terms stay in the tile, with the adjoints of any contractions. Those come from the
    value alone, not from derivative channels.
    """
    if fan.is_product:
        product_backward(program, tile, fan, rows)
        return
    bases = program.expansions[fan.begin : fan.end]
    to_source = to_inputs or fan.source >= program.inputs
    needed = 0 if to_source else fan.terms  # terms before this one need no adjoint
    for basis in bases:
        if basis.kind >= FRACTAL:
            needed = min(needed, basis.term + 2)
    expand(program, tile, fan, rows, highest_order(tile) + to_source)
    if fan.is_wide and fan.is_last:
        clear(tile.across)
        wide.exchange(tile, tile.adjoints, fan, rows, to_tape=False)
    for channel in range(len(tile.nodes)):
        adjoints, across = tile.adjoints[channel], tile.across[channel]
        if len(gradient):
            plane = channel_terms(tile, fan, channel, rows)
            if fan.is_wide:
                wide.add_gradient(gradient, program, fan, tile, plane, across, rows)
            else:
                narrow.add_gradient(gradient, program, fan, tile, plane, adjoints, rows)
        if needed < fan.terms:
            if fan.is_wide:
                wide.term_adjoints(program, fan, tile, needed, across, rows)
            else:
                narrow.multiply(program, fan, tile, ADJOINT, adjoints, rows, to_nodes=False)
        if to_source:
            _to_source(tile, fan, channel, rows)
        if channel == 0:
            _to_contractions(tile, bases, rows, gradient)


@inline
def _along(terms: Array, order: int, count: int, row: int) -> Lanes:
    """Σ over terms of adjoint · that derivative."""
    result = splat_wide(terms, 0)
    for term in range(count):
        result += load_wide(terms, (ADJOINT, term, row)) * load_wide(terms, (order, term, row))
    return result


@inline
def _to_source(tile: Tile, fan: Record, channel: int, rows: int) -> None:
    nodes, adjoints, terms = tile.nodes, tile.adjoints, tile.terms
    source, count, (a, b) = fan.source, fan.terms, _pair(tile, channel)
    for row in range(0, rows, WIDE * lane_count(nodes)):
        add_to(adjoints, (channel, source, row), _along(terms, 1, count, row))
        if channel:
            second = _along(terms, 2, count, row)
            add_to(adjoints, (0, source, row), second * load_wide(nodes, (channel, source, row)))
            if a:
                x_a, x_b = load_wide(nodes, (a, source, row)), load_wide(nodes, (b, source, row))
                add_to(adjoints, (0, source, row), _along(terms, 3, count, row) * x_a * x_b)
                add_to(adjoints, (a, source, row), second * x_b)
                add_to(adjoints, (b, source, row), second * x_a)


@inline
def _to_contractions(tile: Tile, bases: Array, rows: int, gradient: Array) -> None:
    terms = tile.terms
    for basis in bases:
        if basis.kind >= FRACTAL:
            contraction_adjoints(terms, basis, rows)
            into, cells = gradient[basis.contractions :], basis.cells
            for hat in contracting_hats(basis) if len(gradient) else range(0):
                r, tail = terms[LEVELS, hat], terms[CONTRACTIONS, hat]
                narrow.add_by_start(into, 1, 1, cells, tile.starts[hat], r, tail, tile, rows)
