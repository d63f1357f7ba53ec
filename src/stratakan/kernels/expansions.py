"""The non-zero basis functions at a node's value, and their derivatives, for lanes of rows."""

from stratakan.arrays import Array
from stratakan.kernels.compiler import helper, inline
from stratakan.kernels.lanes import (
    WIDE,
    Lanes,
    at_least,
    exp,
    floor,
    item,
    lane_count,
    load,
    load_wide,
    maximum,
    minimum,
    splat,
    store,
    store_whole,
)
from stratakan.kernels.program import (
    ADJOINT,
    CONTRACTIONS,
    EVEN_SPLINE,
    FRACTAL,
    IDENTITY,
    LEVELS,
    PERIODIC,
    PITCH,
    SILU,
    SPLINE,
    Program,
    Record,
    Tile,
)
from stratakan.kernels.shuffles import gather, gather_one


@inline
def expand(program: Program, tile: Tile, fan: Record, rows: int, order: int) -> None:
    """Fill the tile's terms for a fan, with `order` derivatives, or three if that is over 1."""
    for basis in program.expansions[fan.begin : fan.end]:
        x, table = tile.nodes[0, fan.source], program.table
        if basis.kind < SILU:
            _line(x, tile.terms, basis, rows, order)
        elif basis.kind == SILU:
            _silu(x, tile.terms, basis.term, rows, order)
        elif basis.kind == EVEN_SPLINE and basis.terms == 4 and order < 2:
            _even_cubic(x, tile, table, basis, rows, order)
        elif basis.kind <= SPLINE:
            _spline(x, tile, table, basis, rows, order)
        else:
            _fractal(x, tile, table, program.weights, basis, rows, order)


@inline
def _put(terms: Array, term: int, row: int, order: int, value: Lanes, slope: Lanes) -> None:
    store(terms, (0, 0, term * PITCH + row), value)
    if order:
        store(terms, (1, 0, term * PITCH + row), slope)


@inline
def _line(source: Array, terms: Array, basis: Record, rows: int, order: int) -> None:
    """The identity, or the constant 1."""
    term, zero, is_identity = basis.term, splat(source, 0), basis.kind == IDENTITY
    for row in range(0, rows, lane_count(source)):
        value, slope = (load(source, row), zero + 1) if is_identity else (zero + 1, zero)
        _put(terms, term, row, order, value, slope)
        if order > 1:
            store(terms, (2, term, row), zero)
            store(terms, (3, term, row), zero)


@inline
def _silu(source: Array, terms: Array, term: int, rows: int, order: int) -> None:
    """(x σ)⁽ⁿ⁾ = n σ⁽ⁿ⁻¹⁾ + x σ⁽ⁿ⁾."""
    for row in range(0, rows, WIDE * lane_count(source)):
        x = load_wide(source, row)
        s = 1 / (1 + exp(-x))
        s1 = s * (1 - s)
        _put(terms, term, row, order, x * s, s + x * s1)
        if order > 1:
            s2, s3 = s1 * (1 - 2 * s), s1 * (1 - 6 * s1)
            store(terms, (2, term, row), 2 * s1 + x * s2)
            store(terms, (3, term, row), 3 * s2 + x * s3)


@inline
def _even_cubic(
    source: Array, tile: Tile, table: Array, basis: Record, rows: int, order: int
) -> None:
    """The usual spline, in half the operations of `_spline`.

    The outer two of its terms are cubes. The inner two follow, since B-splines reproduce a line.
    """
    start, cells, term, terms = item(table, basis.table), basis.cells, basis.term, tile.terms
    scale = splat(table, cells / (item(table, basis.table + 1) - start))
    for row in range(0, rows, lane_count(table)):
        u = (load(source, row) - start) * scale
        cell = minimum(maximum(floor(u), 0), cells - 1)
        beyond = u - cell
        t = minimum(maximum(beyond, 0), 1)
        falling, rising, along = 0.5 * (1 - t) * (1 - t), 0.5 * t * t, beyond - 2 / 3 * t
        first, last = falling * (1 / 3 - along), rising * along
        second, third = 1 - beyond - 2 * first + last, beyond + first - 2 * last
        falling, rising = falling * scale, rising * scale
        store_whole(tile.starts, (term, row), cell)
        _put(terms, term, row, order, first, -falling)
        _put(terms, term + 1, row, order, second, 2 * falling + rising - scale)
        _put(terms, term + 2, row, order, third, scale - falling - 2 * rising)
        _put(terms, term + 3, row, order, last, rising)


@inline
def _spline(source: Array, tile: Tile, table: Array, basis: Record, rows: int, order: int) -> None:
    """The table holds the breaks, each cell's first B-spline, then the polynomials.

    An even spline has only its two ends there, and one set of polynomials for all cells.
    """
    breaks, cells, term, terms = basis.table, basis.cells, basis.term, tile.terms
    count, even = basis.terms, basis.kind == EVEN_SPLINE
    stored = 1 if even else cells
    firsts, polynomials = breaks + stored + 1, breaks + 2 * stored + 1
    start, stop, zero = item(table, breaks), item(table, breaks + stored), splat(table, 0)
    even_scale = splat(table, cells / (stop - start))
    for row in range(0, rows, lane_count(table)):
        x = load(source, row)
        inside = minimum(maximum(x, start), stop)
        if even:
            scale = even_scale
            cell = first = minimum(floor((inside - start) * scale), cells - 1)
            t = (inside - start) * scale - cell
        else:
            cell, span = zero, cells
            while span > 1:  # bisection
                cell += span // 2 * at_least(inside, gather(table, breaks + span // 2, cell))
                span -= span // 2
            left, first = gather(table, breaks, cell), gather(table, firsts, cell)
            scale = 1 / (gather(table, breaks + 1, cell) - left)
            t = (inside - left) * scale
        for a in range(count):
            store_whole(tile.starts, (term + a, row), first)
            p0 = p1 = p2 = p3 = zero  # Horner's rule for the Taylor coefficients at t
            for power in range(count):
                at = polynomials + a * count + count - 1 - power
                c = (
                    splat(table, item(table, at))
                    if even
                    else gather(table, at, cell * (count * count))
                )
                if order > 1:
                    p3, p2 = p3 * t + p2, p2 * t + p1
                p1, p0 = (p1 * t + p0, p0 * t + c) if power else (zero, c)
            slope = p1 * scale
            _put(terms, term + a, row, order, p0 + (x - inside) * slope, slope)
            if order > 1:
                curved = at_least(zero, abs(x - inside)) * scale * scale
                store(terms, (2, term + a, row), 2 * p2 * curved)
                store(terms, (3, term + a, row), 6 * p3 * curved * scale)


@inline
def _fractal(
    source: Array, tile: Tile, table: Array, weights: Array, basis: Record, rows: int, order: int
) -> None:
    """Two hats for each level of the iteration, then the chord's two ends, summed over levels.

    C(u₀) − Σ rₖ C(uₖ) = mass · y₀ + rise · (y_N − y₀).
    """
    cells, chord, terms = basis.cells, basis.term + basis.terms - 2, tile.terms
    start, zero = table[basis.table], splat(table, 0)
    first, contractions, starts = basis.term, basis.contractions, tile.starts
    is_periodic = basis.kind == PERIODIC
    scale = splat(table, 1 / (table[basis.table + 1] - start))
    for row in range(0, rows, lane_count(table)):
        u = (load(source, row) - start) * scale
        rise, mass, rise_slope = u, zero + 1, scale
        if is_periodic:
            u -= floor(u)
        r, stretch = zero + 1, scale  # rₖ and duₖ/dx
        for hat in range(first, chord, 2):
            cell = minimum(maximum(floor(u * cells), 0), cells - 1)
            t, slope = u * cells - cell, r * stretch * cells
            store_whole(starts, (hat, row), cell)
            _put(terms, hat, row, order, r - r * t, -slope)
            _put(terms, hat + 1, row, order, r * t, slope)
            rise, mass, rise_slope = rise - r * u, mass - r, rise_slope - r * stretch
            u, stretch = minimum(maximum(t, 0), 1), stretch * cells
            store(terms, (LEVELS, hat, row), r)
            store(terms, (LEVELS, hat + 1, row), u)
            if hat + 2 < chord:  # outside the interval, t ≠ u and the deeper levels vanish
                contraction = gather_one(weights, contractions, starts, (hat, row))[0]
                contraction *= at_least(zero, abs(t - u))
                store(terms, (CONTRACTIONS, hat, row), contraction)
                r *= contraction
        _put(terms, chord, row, order, mass - rise, -rise_slope)
        _put(terms, chord + 1, row, order, rise, rise_slope)
        for term in range(first, chord + 2 if order > 1 else 0):
            store(terms, (2, term, row), zero)
            store(terms, (3, term, row), zero)


@inline
def contracting_hats(basis: Record) -> range:
    """The first term of each level that has a contraction: all but a fractal's deepest."""
    return range(basis.term, basis.term + basis.terms - 4 if basis.kind >= FRACTAL else 0, 2)


@helper
def contraction_adjoints(terms: Array, basis: Record, rows: int) -> None:
    """From the terms' adjoints, replace each level's contraction d[jₖ] by Tₖ₊₁.

    With gₖ = (L − C)(uₖ) and Tₖ = gₖ + d[jₖ] Tₖ₊₁, the contraction's adjoint is rₖ Tₖ₊₁.
    """
    chord = basis.term + basis.terms - 2
    for row in range(0, rows, lane_count(terms)):
        first, last = load(terms, (ADJOINT, chord, row)), load(terms, (ADJOINT, chord + 1, row))
        deeper = splat(terms, 0)  # d[jₖ] Tₖ₊₁
        for hat in range(chord - 2, basis.term, -2):
            u, t = load(terms, (LEVELS, hat - 1, row)), load(terms, (LEVELS, hat + 1, row))
            left, right = load(terms, (ADJOINT, hat, row)), load(terms, (ADJOINT, hat + 1, row))
            tail = left + t * (right - left) - first - u * (last - first) + deeper
            deeper = load(terms, (CONTRACTIONS, hat - 2, row)) * tail
            store(terms, (CONTRACTIONS, hat - 2, row), tail)
