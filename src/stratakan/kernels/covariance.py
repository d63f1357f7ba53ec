"""A sum of covariance terms between rows, and its derivatives by the terms' parameters.

A term is amplitude² · Σ_f u_f u′_f · Πᵢ k(|uᵢ − u′ᵢ| / lengthᵢ). `logs` holds each term's log
amplitude and then its log lengths; `columns` holds its inputs i and then its factors f. Centres are
laid out [column, centre], padded with zeros to whole wide lanes.
"""

import math
from typing import Any

import numpy as np

from stratakan.arrays import Array
from stratakan.kernels.compiler import helper, inline, kernel
from stratakan.kernels.lanes import (
    WIDE,
    add_to,
    exp,
    item,
    lane_count,
    load,
    load_wide,
    minimum,
    splat,
    splat_wide,
    store,
)
from stratakan.kernels.shuffles import total

# `order` is twice Matérn's smoothness, or one of these. White terms lie on the diagonal only.
GAUSSIAN, WHITE = 0, -1
TERM = np.dtype([(name, np.int64) for name in ("log", "column", "inputs", "factors", "order")])
_FAR = 300
_BLOCK = 32  # rows whose covariances stay in the cache together


@helper
def _exponentiate(terms: Array, logs: Array, values: Array) -> None:
    """Amplitudes become variances, and lengths the rates that multiply distances."""
    for term in terms:
        values[term.log] = math.exp(2 * logs[term.log])
        for at in range(term.log + 1, term.log + 1 + term.inputs):
            values[at] = math.sqrt(max(term.order, 1)) * math.exp(-logs[at])


@inline
def _own_variance(term: Any, columns: Array, values: Array, point: Array) -> float:
    squares = 0.0 if term.factors else 1.0
    for at in range(term.column + term.inputs, term.column + term.inputs + term.factors):
        squares += point[columns[at]] ** 2
    return values[term.log] * squares


@inline
def _add_term(
    term: Any, columns: Array, values: Array, point: Array, centres: Array, row: Array, stop: int
) -> None:
    """Add the term's covariance of `point` with the first `stop` centres to `row`."""
    a, b = 1.0 * (term.order > 1), (term.order > 3) / 3
    for j in range(0, stop, WIDE * lane_count(row)):
        product, exponent = splat_wide(row, term.factors == 0), splat_wide(row, 0)
        for at in range(term.column + term.inputs, term.column + term.inputs + term.factors):
            column = item(columns, at)
            product += load_wide(centres, (column, j)) * item(point, column)
        for i in range(term.inputs):
            column, rate = item(columns, term.column + i), item(values, term.log + 1 + i)
            s = (load_wide(centres, (column, j)) - item(point, column)) * rate
            if term.order == GAUSSIAN:
                exponent += 0.5 * s * s
            else:
                s = minimum(abs(s), _FAR)
                exponent, product = exponent + s, product * ((b * s + a) * s + 1)
        if term.inputs:
            product *= exp(-exponent)
        add_to(row, j, product * values[term.log])


@helper
def _add_rows(
    term: Any,
    columns: Array,
    values: Array,
    X: Array,
    centres: Array,
    result: Array,
    own: Array,
    lower: bool,
) -> None:
    for i in range(len(X)):
        own[i] += _own_variance(term, columns, values, X[i])
        if term.order != WHITE:
            stop = i + 1 if lower else centres.shape[1]
            _add_term(term, columns, values, X[i], centres, result[i], stop)


@kernel
def covariances(
    terms: Array, columns: Array, logs: Array, X: Array, centres: Array, lower: bool
) -> tuple[Array, Array]:
    """[row, centre] without white terms, perhaps only to the diagonal; and each row's variance."""
    result, own = np.zeros((len(X), centres.shape[1])), np.zeros(len(X))
    values = np.empty(len(logs))
    _exponentiate(terms, logs, values)
    for term in terms:
        _add_rows(term, columns, values, X, centres, result, own, lower)
    return result, own


@kernel
def unexplained(
    terms: Array,
    columns: Array,
    logs: Array,
    X: Array,
    centres: Array,
    root: Array,
    depths: Array,
    result: Array,
) -> None:
    """Each row's variance, less ‖root @ its covariances‖².

    The root is laid out [panel of its rows, centre, lane]. It is mostly triangular, so a panel is
    read only to its depth, and for two rows of X at once.
    """
    for first in range(0, len(X), _BLOCK):
        between, left = covariances(terms, columns, logs, X[first : first + _BLOCK], centres, False)
        for panel in range(len(root)):
            for i in range(0, len(left), 2):
                other = min(i + 1, len(left) - 1)
                a = b = splat_wide(root, 0)
                for centre in range(depths[panel]):
                    entries = load_wide(root, (panel, centre, 0))
                    a += item(between, (i, centre)) * entries
                    b += item(between, (other, centre)) * entries
                left[i], left[other] = left[i] - total(a * a), left[other] - total(b * b)
        for i in range(len(left)):
            result[first + i, 0] = max(left[i], 0)


@kernel
def sensitivities(
    terms: Array, columns: Array, logs: Array, X: Array, centres: Array, inverse: Array, w: Array
) -> tuple[Array, Array]:
    """For each of `logs`, with D = ∂K/∂log among the rows of X: trace(inverse D), and D w."""
    width, lanes = centres.shape[1], lane_count(centres)
    traces, products = np.zeros(len(logs)), np.zeros((len(logs), width))
    values = np.empty(len(logs))
    _exponentiate(terms, logs, values)
    row, weights, inverse_row = np.zeros(width), np.zeros(width), np.zeros(width)
    for i in range(len(X)):
        weights[i] = w[i]  # the lanes run past the diagonal, where these two are still zero
        for j in range(i + 1):
            inverse_row[j] = inverse[i, j]
        for term in terms:
            own = 2 * _own_variance(term, columns, values, X[i])
            traces[term.log] += own * inverse[i, i]
            products[term.log, i] += own * w[i]
            if term.order == WHITE:
                continue
            for j in range(0, i + 1, lanes):
                store(row, j, splat(row, 0))
            _add_term(term, columns, values, X[i], centres, row, i + 1)
            for j in range(i, (i // lanes + 1) * lanes):
                row[j] = 0
            a, b = 1.0 * (term.order > 1), (term.order > 3) / 3
            for at in range(term.log, term.log + 1 + term.inputs):
                trace = product = splat(row, 0)
                for j in range(0, i, lanes):
                    slope = splat(row, 2)  # ∂ log K / ∂ log
                    if at > term.log:
                        column = columns[term.column + at - term.log - 1]
                        s = abs(load(centres, (column, j)) - X[i, column]) * values[at]
                        slope = s * s
                        if term.order != GAUSSIAN:
                            slope = s - s * (2 * b * s + a) / ((b * s + a) * s + 1)
                    entry = slope * load(row, j)
                    trace += entry * load(inverse_row, j)
                    product += entry * load(weights, j)
                    add_to(products, (at, j), entry * w[i])
                traces[at] += 2 * total(trace)
                products[at, i] += total(product)
    return traces, products
