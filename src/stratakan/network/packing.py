"""Laying out layers as the flat tables that kernels read."""

from collections.abc import Sequence
from copy import copy
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from stratakan.arrays import Array
from stratakan.bases import Basis, Constant, Fractal, Identity, Silu, Spline
from stratakan.kernels import program as codes
from stratakan.kernels.lanes import BYTES, WIDE
from stratakan.kernels.program import EXPANSION, FAN, RUN, Program, Room
from stratakan.network.layers import Edges, Layer, ProductLayer, SumLayer

_ELEMENTARY = {Constant: codes.CONSTANT, Identity: codes.IDENTITY, Silu: codes.SILU}
_MOST_NARROW = 4  # nodes of a layer, or half of the lanes, past which `kernels.wide` is faster


class Block(NamedTuple):
    """Where an array of coefficients, or of contractions, lies among a program's weights."""

    values: Array
    edges: Edges
    start: int

    @property
    def is_contractions(self) -> bool:
        return self.values.ndim == 1

    @property
    def stop(self) -> int:
        return self.start + self.values.size

    def within(self, weights: Array) -> Array:
        """The view of `weights`, or of an array laid out like them, that `values` fill."""
        return weights[self.start : self.stop].reshape(self.values.shape)


class Packing:
    """A network's `program`, and the `blocks` that lead from its weights back to the layers."""

    def __init__(
        self, inputs: int, layers: Sequence[Layer], outputs: Sequence[int], dtype: DTypeLike
    ) -> None:
        self.lanes = BYTES // np.dtype(dtype).itemsize
        self.blocks: dict[int, Block] = {}
        self.jacobian_width = 0
        self.work = 0.0  # roughly, the processor cycles that one row costs
        self._fans: list[tuple[int, ...]] = []
        self._expansions: list[tuple[int, ...]] = []
        self._runs: list[tuple[int, ...]] = []
        self._table, self._weights = _Tape(), _Tape()
        self._slots, self._rooms = list(outputs), [Room()]

        read, node = {source for layer in layers for source in layer.sources}, inputs
        for layer in layers:
            if not all(0 <= source < node for source in layer.sources):
                raise ValueError("A layer may read only the nodes before it.")
            hidden = not read.isdisjoint(range(node, node + layer.width))
            if isinstance(layer, SumLayer):
                self._add_sums(layer, node, hidden)
            else:
                self._add_products(layer, node, hidden)
            node += layer.width
        if not all(0 <= output < node for output in outputs):
            raise ValueError("An output must be one of the network's nodes.")

        self.room = Room(*map(max, zip(*self._rooms, strict=True)))
        self.program = Program(
            np.array(self._fans, FAN),
            np.array(self._expansions, EXPANSION),
            np.array(self._runs, RUN),
            np.concatenate(self._table.parts, dtype=dtype),
            np.concatenate(self._weights.parts, dtype=dtype),
            np.array(self._slots, np.int64),
            inputs,
            len(outputs),
            node,
            np.array(self.room),
        )

    def reading(self, weights: Array) -> "Packing":
        """The same, with those weights in place of its own."""
        if len(weights) != len(self.program.weights):  # kernels check no bounds
            raise ValueError(f"Expected {len(self.program.weights)} weights, not {len(weights)}.")
        other = copy(self)
        other.program = self.program._replace(weights=weights)
        return other

    def _place(self, values: Array, edges: Edges) -> int:
        if id(values) not in self.blocks:
            self.blocks[id(values)] = Block(values, edges, self._weights.add(values))
        return self.blocks[id(values)].start

    def _describe(self, basis: Basis) -> tuple[int, int, int, int]:
        """Kind, terms, cells and where its constants start."""
        if isinstance(basis, Fractal):
            kind = codes.PERIODIC if basis.periodic else codes.FRACTAL
            self.jacobian_width += basis.depth
            table = self._table.add([basis.start, basis.stop])
            return kind, 2 * basis.depth + 4, basis.cells, table
        if not isinstance(basis, Spline):
            return _ELEMENTARY[type(basis)], 1, 0, 0
        if basis.is_even:
            shared = Spline.unit_polynomials(basis.degree)
            table = self._table.add([basis.start, basis.stop, 0], shared)
            return codes.EVEN_SPLINE, basis.degree + 1, basis.size - basis.degree, table
        table = self._table.add(basis.breaks, basis.first, basis.polynomials)
        return codes.SPLINE, basis.degree + 1, len(basis.first), table

    def _add_sums(self, layer: SumLayer, target: int, hidden: bool) -> None:
        width, padded = layer.width, -(-layer.width // self.lanes) * self.lanes
        moves = any(edges.basis.size > 1 for edges in layer.edges)
        is_wide = moves and width > min(_MOST_NARROW, self.lanes // 2)
        fans = [list(fan) for _, fan in groupby(layer.edges, lambda edges: edges.source)]
        for fan in fans:
            begin, first_run, term, function = len(self._expansions), len(self._runs), 0, 0
            for edges in fan:
                basis, weights = edges.basis, self._place(edges.coefficients, edges)
                rough = self._place(basis.contractions, edges) if isinstance(basis, Fractal) else 0
                kind, terms, cells, table = self._describe(basis)
                self._expansions.append(
                    (kind, terms, cells, table, term, basis.size, weights, rough)
                )
                for count, choices, first in _runs(basis):
                    self._runs.append(
                        (term, count, choices, function + first, weights + first * width)
                    )
                    term += count
                function += basis.size
            self.jacobian_width += term * width
            product = self.lanes + 0.7 * padded if is_wide else 3 * width
            self.work += term * (8 + product) / self.lanes
            self._rooms.append(Room(term, function, is_wide * function * padded, is_wide * padded))
            tables = begin, len(self._expansions), first_run, len(self._runs), term, function
            flags = False, hidden, is_wide, fan is fans[0], fan is fans[-1]
            self._fans.append((fan[0].source, target, width, *tables, *flags))

    def _add_products(self, layer: ProductLayer, target: int, hidden: bool) -> None:
        basis, inputs, begin = layer.basis, len(layer.sources), len(self._expansions)
        wide = WIDE * self.lanes
        padded = np.zeros((1 + inputs, -(-basis.size // wide) * wide))
        padded[0, : basis.size], padded[1:, : basis.size] = layer.weights, basis.centres.T
        table = self._table.add(basis.polynomial, np.broadcast_to(basis.rates, inputs), padded[1:])
        kind = codes.GAUSSIAN if basis.is_gaussian else codes.MATERN
        self._expansions.append(
            (kind, inputs, padded.shape[1], table, 0, 0, self._weights.add(padded[0]), 0)
        )
        tables, flags = (begin, begin + 1, 0, 0, 0, 0), (True, hidden, False, True, True)
        self._fans.append((len(self._slots), target, 1, *tables, *flags))
        self._rooms.append(Room(factors=inputs))
        self._slots += layer.sources
        self.work += basis.size * (2 * inputs + 16) / self.lanes


def _runs(basis: Basis) -> list[tuple[int, int, int]]:
    """For each run of its terms: how many, the choices of a start, and the function at start 0."""
    if isinstance(basis, Fractal):  # a pair of hats for each level, then the chord's two ends
        return [(2, basis.cells, 0)] * (basis.depth + 1) + [(1, 1, 0), (1, 1, basis.cells)]
    if not isinstance(basis, Spline):
        return [(1, 1, 0)]
    if basis.size == basis.degree + 1:
        return [(1, 1, function) for function in range(basis.size)]
    counts = {1: [2], 2: [2, 1], 3: [4], 4: [4, 1], 5: [4, 2]}[basis.degree]
    return [(n, basis.size - basis.degree, i * counts[0]) for i, n in enumerate(counts)]


class _Tape:
    """Arrays laid end to end."""

    def __init__(self) -> None:
        self.parts, self.size = [np.empty(0)], 0

    def add(self, *parts: ArrayLike) -> int:
        """Where the first of them starts."""
        start = self.size
        for part in map(np.ravel, parts):
            self.parts.append(part)
            self.size += len(part)
        return start
