"""A Gaussian process as a network of product nodes, with its error bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stratakan.arrays import Array
from stratakan.bases import Radial, Spline
from stratakan.network import Edges, Network, ProductLayer, SumLayer
from stratakan.saved import saved
from stratakan.training.covariance import WHITE, Covariance, Term, as_centres, as_root
from stratakan.training.fit import Staged

# x² exactly, on cells that widen outwards so that rounding stays in proportion to the value.
_PARABOLA = Spline.on([-1e6, -1e4, -300, -30, -3, 3, 30, 300, 1e4, 1e6], 2)
_SQUARES = _PARABOLA.knots[1:-2] * _PARABOLA.knots[2:-1]


def multiplied(left: Network, right: Network, weights: Array) -> Network:
    """(left · right) @ weights, output by output, by ab = ((a + b)² − (a − b)²) / 4."""
    count, eye = len(weights), np.eye(len(weights))
    sums = SumLayer.linear(range(2 * count), np.block([[eye, eye], [eye, -eye]]))
    rows = enumerate(np.vstack([weights, -weights]) / 4, 2 * count)
    squares = tuple(Edges(i, _PARABOLA, np.outer(_SQUARES, row), 0.0) for i, row in rows)
    return Network.join(left, right).then(Network.of(2 * count, sums, SumLayer(squares)))


@saved
@dataclass(frozen=True, eq=False)
class Kriging(Staged):
    """The mean k @ weights and the variance k(u, u) − ‖root @ k‖², where k = k(u, centres)."""

    features: Network  # u, from the inputs
    terms: tuple[Term, ...]
    centres: Array
    weights: Array
    root: Array

    @classmethod
    def of(
        cls, features: Network, terms: Sequence[Term], centres: Array, weights: Array, root: Array
    ) -> "Kriging":
        """Keep only what prediction needs. Columns past the features' are zero at new rows."""
        count = len(features.outputs)
        terms = [t for t in terms if t.smoothness != WHITE and max(t.factors, default=0) < count]
        used = sorted({column for term in terms for column in term.factors + term.inputs})

        def renumbered(term: Term) -> Term:
            factors, inputs = (tuple(map(used.index, c)) for c in (term.factors, term.inputs))
            return Term(term.amplitude, factors, inputs, term.lengths, term.smoothness)

        return cls(
            features.take(used), tuple(map(renumbered, terms)), centres[:, used], weights, root
        )

    def network(self) -> Network:
        count = self.centres.shape[1]
        slopes, bias, parts = np.zeros(count), 0.0, []
        for term in self.terms:
            weights = term.amplitude**2 * self.weights
            if term.inputs:
                parts.append(self._nodes(term, weights))
            elif term.factors:
                slopes[list(term.factors)] += weights @ self.centres[:, term.factors]
            else:
                bias += weights.sum()
        layer = SumLayer.linear(range(count + len(parts)), [*slopes, *[1] * len(parts)], bias)
        everything = Network.join(Network.of(count), *parts)
        return self.features.then(everything.then(Network.of(len(everything.outputs), layer)))

    def _nodes(self, term: Term, weights: Array) -> Network:
        count = self.centres.shape[1]
        basis = Radial(self.centres[:, term.inputs], np.array(term.lengths), term.smoothness)
        if not term.factors:
            return Network.of(count, ProductLayer(term.inputs, basis, weights))
        layers = [
            ProductLayer(term.inputs, basis, weights * self.centres[:, f]) for f in term.factors
        ]
        slopes = Network(count, tuple(layers), tuple(range(count, count + len(layers))))
        return multiplied(Network(count, (), term.factors), slopes, np.ones((len(layers), 1)))

    @cached_property
    def _packed(self) -> tuple[Covariance, Array, Array, Array]:
        root = self.root.reshape(-1, len(self.centres))  # kernels check no bounds
        return Covariance(self.terms), as_centres(self.centres), *as_root(root)

    @property
    def start(self) -> Network:
        return self.features

    def finish(self, values: Array) -> Array:
        covariance, centres, root, depths = self._packed
        return covariance.unexplained(values, centres, root, depths)
