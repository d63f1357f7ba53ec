"""Scatter of the cheap runs that recurs in the expensive runs at the same inputs.

To a smooth model of the cheap level it looks like noise, but it is structure finer than the spacing
of the rows. It is unknown between them, so it widens the error bars, and it is known close to them.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from stratakan.arrays import Array
from stratakan.bases import Radial
from stratakan.fidelity.link import Link
from stratakan.network import Network, ProductLayer
from stratakan.training.fit import Blend

_LEAST_SCATTER = 0.01  # of the expensive level's spread, for detail to be worth its nodes
_USUAL_SHARE = 0.8
_REACH = 0.2  # the length of the detail's edges, in median distances between neighbouring runs


def with_echo(link: Link, head: Blend) -> Blend:
    """`head`, with the share of the cheap noise that recurs and with the detail that it implies."""
    runs, nested = link.cheaper.runs, np.abs(link.surprises) > 0
    if runs is None or nested.sum() < 3:
        return head
    expected = head.network(link.features[nested])[:, 0]
    passed_on = head.network(link.observed[nested])[:, 0] - expected
    share = _shrunk_slope(passed_on, link.y[nested] - expected)
    if not runs.is_whole:
        return replace(head, echo=share**2)

    fitted = np.hstack([runs.U, link.cheaper.network(runs.U)])
    scatter = share * (head.network(np.hstack([runs.U, runs.y])) - head.network(fitted))[:, 0]
    detail = _interpolant(runs.U, scatter) if scatter.std() > _LEAST_SCATTER else None
    return replace(head, echo=share**2, detail=detail)


def _shrunk_slope(x: Array, y: Array) -> float:
    """Of y on x, within 0 to 1, and drawn towards `_USUAL_SHARE` as far as it is in doubt."""
    if not (squares := x @ x):
        return 0.0
    slope = x @ y / squares
    doubt = np.var(y - slope * x) / squares
    return float(np.clip(slope + (_USUAL_SHARE - slope) * doubt / (doubt + 0.3**2), 0, 1))


def _interpolant(U: Array, values: Array) -> Network:
    distances = cdist(U, U, "cityblock")
    length = _REACH * np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    weights = np.linalg.solve(np.exp(-distances / length) + 0.01 * np.eye(len(U)), values)
    basis = Radial(U, np.full(U.shape[1], length), 0.5)
    return Network.of(U.shape[1], ProductLayer(tuple(range(U.shape[1])), basis, weights))
