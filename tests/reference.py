"""Plain NumPy and SciPy versions of the kernels, and random networks to try them on."""

from itertools import pairwise

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import expit

from stratakan.bases import Constant, Fractal, Identity, Radial, Silu, Spline
from stratakan.network import Edges, Network, ProductLayer, SumLayer


def basis_functions(basis, x):
    """[point, function]."""
    if isinstance(basis, Spline):
        spline = BSpline(basis.knots, np.eye(basis.size), basis.degree)
        inside = np.clip(x, basis.start, basis.stop)
        return spline(inside) + (x - inside)[:, None] * spline(inside, 1)
    if isinstance(basis, Fractal):
        return np.column_stack([fractal(basis, y, x) for y in np.eye(basis.size)])
    return {Constant: np.ones_like(x), Identity: x, Silu: x * expit(x)}[type(basis)][:, None]


def fractal(basis, y, x):
    """The Read–Bajraktarević operator, applied `depth` times to the linear interpolant."""
    n = basis.cells
    line = BSpline(np.arange(-1, n + 2) / n, y, 1)

    def chord(u):
        return y[0] + (y[-1] - y[0]) * u

    def iterate(u, depth):
        if depth == 0:
            return line(u)
        cell = np.clip(np.floor(n * u), 0, n - 1).astype(int)
        inner = np.clip(n * u - cell, 0, 1)
        return line(u) + basis.contractions[cell] * (iterate(inner, depth - 1) - chord(inner))

    u = (x - basis.start) / (basis.stop - basis.start)
    periods = np.floor(u) if basis.periodic else 0
    return iterate(u - periods, basis.depth) + periods * (y[-1] - y[0])


def radial(basis, X):
    r = np.abs(X[:, None] - basis.centres) / basis.lengths
    kernels = {
        0.5: np.exp(-r),
        1.5: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
        2.5: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
        np.inf: np.exp(-(r**2) / 2),
    }
    return kernels[basis.smoothness].prod(axis=2)


def evaluate(network, X):
    nodes = X
    for layer in network.layers:
        if isinstance(layer, SumLayer):
            new = sum(
                basis_functions(e.basis, nodes[:, e.source]) @ e.coefficients for e in layer.edges
            )
        else:
            new = radial(layer.basis, nodes[:, layer.sources]) @ layer.weights[:, None]
        nodes = np.hstack([nodes, new])
    return nodes[:, network.outputs]


def random_basis(rng, kind, degree=3):
    if kind == "even":
        return Spline.even(-1, 1, int(rng.integers(1, 9)), degree)
    if kind == "fine":  # more cells than a tile has rows
        return Spline.even(-1, 1, 400, degree)
    if kind in ("uneven", "repeated"):
        inner = rng.uniform(-0.8, 0.8, 1) + np.array([-0.15, 0, 0.1])
        repeats = rng.integers(1, degree + 2, 3) if kind == "repeated" else 1
        return Spline.on([-1, *np.repeat(inner, repeats), 1], degree)
    contractions = rng.uniform(-0.6, 0.6, rng.integers(2, 6))
    return Fractal(-1.0, 1.0, contractions, int(rng.integers(0, 4)), periodic=kind == "periodic")


def _coefficients(rng, size, width):
    """On a fine grid they vary slowly, so that finite differences stay accurate."""
    waves = np.sin(np.linspace(rng.normal(size=width), 5 + rng.normal(size=width), size))
    return waves if size > 50 else rng.normal(size=(size, width))


def random_network(rng, widths, kind="even", degree=3):
    """Sum layers with a basis of that kind, SiLU and a bias."""
    layers, first = [], 0
    for inputs, width in pairwise(widths):
        parts = [
            (source, basis)
            for source in range(first, first + inputs)
            for basis in (random_basis(rng, kind, degree), Silu())
        ]
        parts.append((first, Constant()))
        edges = (Edges(i, b, _coefficients(rng, b.size, width) / (2 * inputs)) for i, b in parts)
        layers.append(SumLayer(tuple(edges)))
        first += inputs
    return Network.of(widths[0], *layers)


def random_products(rng, inputs, smoothness, centres=11):
    basis = Radial(rng.uniform(-1, 1, (centres, inputs)), rng.uniform(0.5, 2, inputs), smoothness)
    return Network.of(inputs, ProductLayer(tuple(range(inputs)), basis, rng.normal(size=centres)))


def central_difference(function, X, step=1e-6):
    """d function(X) / dX[:, i], along a new last axis."""
    shifts = step * np.eye(X.shape[1])
    return np.stack([(function(X + s) - function(X - s)) / (2 * step) for s in shifts], axis=-1)
