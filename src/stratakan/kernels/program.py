"""A network as kernels see it: flat tables, so that one compilation serves every shape.

A *fan* adds the edges that leave one node to the nodes of a layer. Each of its *expansions* turns
the node's value into the few basis functions that are non-zero there, its *terms*. They come in
*runs* of 1, 2 or 4 adjacent functions, and which function a run *starts* at may depend on the row.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stratakan.arrays import Array
from stratakan.kernels.compiler import inline, kernel
from stratakan.kernels.lanes import BYTES, WIDE, lane_count

Record: TypeAlias = Any  # a row of one of the tables

CONSTANT, IDENTITY, SILU, EVEN_SPLINE, SPLINE, FRACTAL, PERIODIC, GAUSSIAN, MATERN = range(9)
TILE = 256  # rows that go through the whole network together
PITCH = TILE + 16  # from one term's rows to the next's: see `new_tile`
GROUP = 5  # terms that `wide` takes together: a cubic spline's, and SiLU
COPIES = 4  # of the sums that `narrow` scatters to

# Planes of `Tile.terms` after 0 to 3, which hold those derivatives of the basis functions.
CHANNEL = 4  # a term's value in one derivative channel
ADJOINT = 5
LEVELS = 6  # a fractal's rₖ and uₖ₊₁, at the two terms of level k
CONTRACTIONS = 7  # and d[jₖ], at the first of them

FAN = np.dtype(
    [
        ("source", np.int64),  # the node read; for product nodes, where `slots` lists several
        ("target", np.int64),  # the first node written
        ("width", np.int64),
        ("begin", np.int64),  # its expansions
        ("end", np.int64),
        ("first_run", np.int64),
        ("end_run", np.int64),
        ("terms", np.int64),
        ("functions", np.int64),  # in all of its bases
        ("is_product", np.int64),
        ("is_hidden", np.int64),  # another fan reads what it writes
        ("is_wide", np.int64),  # see `wide`
        ("is_first", np.int64),  # of its layer
        ("is_last", np.int64),
    ]
)
EXPANSION = np.dtype(
    [
        ("kind", np.int64),
        ("terms", np.int64),  # for product nodes, the number of inputs
        ("cells", np.int64),  # for product nodes, the number of centres in whole wide lanes
        ("table", np.int64),  # where its constants start
        ("term", np.int64),  # its first among the fan's
        ("size", np.int64),  # how many functions the basis has
        ("weights", np.int64),  # where they start: [basis function, node of the layer]
        ("contractions", np.int64),  # where a fractal's lie among the weights
    ]
)
RUN = np.dtype(
    [
        ("term", np.int64),  # its first among the fan's
        ("count", np.int64),
        ("choices", np.int64),  # of its start; with 1 it is one fixed term, and has no `starts`
        ("function", np.int64),  # its first among the fan's, when it starts at 0
        ("weights", np.int64),  # where that function's start
    ]
)


class Room(NamedTuple):
    """The working memory that a fan needs."""

    terms: int = 0
    functions: int = 0
    staged: int = 0  # weights of a wide fan, in whole lanes
    width: int = 0  # of a wide fan, likewise
    factors: int = 0  # of a product node


class Program(NamedTuple):
    fans: Array
    expansions: Array
    runs: Array
    table: Array
    weights: Array
    slots: Array  # the output nodes, then the sources of product nodes
    inputs: int
    outputs: int
    nodes: int
    room: Array  # the fields of a `Room` that suits every fan


class Tile(NamedTuple):
    """Working memory for up to TILE rows.

    A channel is a value (channel 0), a first derivative along some direction, or a second
    derivative. The last channels are the second ones: `pairs` names the two first of each.
    """

    nodes: Array  # [channel, node, row]
    adjoints: Array  # the same shape
    across: Array  # [channel, row, node]: the sums of one wide layer, or their adjoints
    pairs: Array
    terms: Array  # [plane, term, row]
    starts: Array  # [first term of a run, row]
    numbers: Array  # 0, 1, 2, …
    partials: Array  # [input, input + 3, lane]: see `products`
    # The rest hold nothing between calls.
    staged: Array
    spare: Array
    places: Array  # [term, row]
    row_places: Array
    links: Array


@inline
def whole_lanes(count: int, like: Array) -> int:
    return -(-count // lane_count(like)) * lane_count(like)


@kernel
def aligned_empty(size: int, like: Array) -> Array:
    """Memory that starts on a cache line, so that no `Lanes` straddles two."""
    memory = np.empty(size + BYTES, like.dtype)
    skip = -np.int64(memory.ctypes.data) % BYTES // memory.itemsize
    return memory[skip : skip + size]


def aligned_zeros(size: int, like: Array) -> Array:
    memory = aligned_empty(size, like)
    memory[:] = 0
    return memory


@kernel
def _aligned_block(a: int, b: int, c: int, like: Array) -> Array:
    return aligned_empty(a * b * c, like).reshape((a, b, c))


@kernel
def new_tile(program: Program, channels: int, rows: int, pairs: Array) -> Tile:
    """A spare cache line keeps neighbouring rows of an array out of each other's cache sets."""
    like, lanes = program.weights, lane_count(program.weights)
    wide, line = WIDE * lanes, 64 // like.itemsize
    terms, functions, staged, width, factors = program.room
    rows, terms = -(-min(rows, TILE) // wide) * wide, terms + GROUP
    staged = max(staged, whole_lanes(4 * functions, like), COPIES * TILE)
    return Tile(
        _aligned_block(channels, program.nodes, rows + line, like),
        _aligned_block(channels, program.nodes, rows + line, like),
        _aligned_block(channels, rows, width + line * (width % (2 * line) == 0), like),
        pairs,
        _aligned_block(CONTRACTIONS + 1, terms, PITCH, like),
        np.empty((terms, PITCH), np.int32),
        np.arange(max(program.nodes, rows)),
        np.empty((factors, factors + 3, wide), like.dtype),
        aligned_empty(staged, like),
        aligned_empty(TILE + GROUP * lanes * lanes, like),
        np.empty((terms, PITCH), np.int32),
        np.empty(rows, np.int64),
        np.empty(TILE + 1 + functions, np.uint32),
    )
