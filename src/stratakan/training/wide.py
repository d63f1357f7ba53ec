"""The default fit for more inputs than kriging can learn a length scale for.

Either a few inputs matter, and the ordinary fit runs on those, or many do, and then a network
that treats all inputs alike is fitted. Held-out rows decide.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist, squareform

from stratakan.arrays import Array
from stratakan.bases import Radial
from stratakan.network import Network, ProductLayer
from stratakan.saved import saved
from stratakan.training.fit import Blend, Fit
from stratakan.training.ridges import fit_ridges

MOST_NARROW = 60  # inputs that the ordinary fit takes
_MOST_SCREENED = 24
_MOST_CENTRES = 1500
_TRIAL_ROWS = 2000  # on which inputs are screened and tried
_FEWEST_FOR_RIDGES = 500

logger = logging.getLogger("stratakan")

# The ordinary fit of some rows on some inputs, and on the cheap level if there is one.
Narrow = Callable[[Array | slice, tuple[int, ...]], Blend]


@saved
@dataclass(frozen=True, eq=False)
class HeldOut:
    """The variance found on held-out rows, which grows past the farthest training row."""

    excess: float  # of their mean squared error over that of the training rows
    centre: Array
    reach: float

    def variance(self, X: Array) -> Array:
        beyond = np.maximum(np.linalg.norm(X - self.centre, axis=1) / self.reach - 1, 0)
        return (self.excess + beyond**2)[:, None]


def fit_wide(
    features: Array,
    y: Array,
    x: tuple[int, ...],
    narrow: Narrow,
    is_linked: bool,
    rng: np.random.Generator,
) -> Blend:
    """Fit a standardised y[row] on the columns `x` of the features, and on a cheap level."""
    order, count = rng.permutation(len(y)), features.shape[1]
    held, rest = np.split(order, [np.clip(len(y) // 10, min(len(y) // 4, 100), 3000)])

    def reading(blend: Blend) -> Network:
        return Network(count, (), blend.columns).then(blend.network)

    def mean_square(network: Network, rows: Array) -> float:
        return float(np.mean((y[rows] - network(features[rows])[:, 0]) ** 2))

    base = [reading(narrow(slice(None), ()))] if is_linked else []
    X, left = features[:, x], y - sum(network(features)[:, 0] for network in base)
    centres = order[:_MOST_CENTRES]
    kind, (network, misses) = "isotropic kriging", _fit_isotropic(X[centres], left[centres])
    error, trained = float(np.mean(misses**2)), centres
    if len(y) >= _FEWEST_FOR_RIDGES:
        ridges, their_error = fit_ridges(X, left, rest, held, rng)
        if their_error < np.mean(misses[: len(held)] ** 2):
            kind, network, error, trained = "ridge network", ridges, their_error, rest
    network = Network.sum([*base, Network(count, (), x).then(network)])

    trial = rest[:_TRIAL_ROWS]
    few = tuple(sorted(x[i] for i in _screen(X[trial], left[trial])))
    if few and len(held):
        logger.info("Trying the %d inputs that matter most", len(few))
        to_beat = error if trained is rest else np.mean(misses[: len(held)] ** 2)
        if mean_square(reading(narrow(trial, few)), held) < to_beat:
            return narrow(slice(None), few)

    noise, centre = min(mean_square(network, trained[:_TRIAL_ROWS]), error), features.mean(axis=0)
    reach = np.linalg.norm(features[trial] - centre, axis=1).max()
    fit = Fit(kind, network, HeldOut(error - noise, centre, reach), np.array([noise]))
    residuals = y - network(features)[:, 0]
    residuals[trained] = misses if trained is centres else np.nan
    return replace(Blend.of(fit, tuple(range(count))), residuals=residuals)


def _fit_isotropic(X: Array, y: Array) -> tuple[Network, Array]:
    """Gaussian kriging with one length for all inputs, and its leave-one-out residuals.

    At the longest length it is ridge regression. One eigendecomposition serves every noise level.
    """
    squares, noises = pdist(X, "sqeuclidean"), np.geomspace(1e-9, 1e3, 37)
    typical, trials = np.sqrt(squares.mean()) or 1.0, []
    for length in typical * np.array([0.7, 2, 16]):
        values, vectors = np.linalg.eigh(np.exp(-0.5 * squareform(squares) / length**2))
        inverses, projected = 1 / (np.maximum(values, 0) + noises[:, None]), y @ vectors
        energies = inverses @ projected**2 + 1e-300
        deviances = len(y) * np.log(energies) - np.log(inverses).sum(axis=1)
        inverse = inverses[deviances.argmin()]
        weights = vectors @ (inverse * projected)
        trials.append((deviances.min(), length, weights, weights / (vectors**2 @ inverse)))
    _, length, weights, misses = min(trials, key=lambda trial: trial[0])
    basis = Radial(X, np.full(X.shape[1], length))
    return Network.of(X.shape[1], ProductLayer(tuple(range(X.shape[1])), basis, weights)), misses


def _screen(X: Array, y: Array) -> list[int]:
    """The columns whose cubics explain y, taken greedily while chance would not do as well."""
    powers = (X - X.mean(axis=0)).T[..., None] ** np.arange(1, 4)
    cubics, sizes, _ = np.linalg.svd(powers - powers.mean(axis=1)[:, None], full_matrices=False)
    cubics *= sizes[:, None] > 1e-8  # [column, row, term]; an input of two values has one term
    chosen: list[int] = []
    left, chance = y - y.mean(), 2 * np.log(X.shape[1]) + 6
    while len(chosen) < min(_MOST_SCREENED, len(y) // 8):
        gains = np.sum((left @ cubics) ** 2, axis=1)
        if gains.max() <= chance * (left @ left) / len(y) + 1e-20:
            break
        chosen.append(int(gains.argmax()))
        terms = np.column_stack([np.ones(len(y)), *cubics[chosen]])
        left = y - terms @ np.linalg.lstsq(terms, y)[0]
    return chosen
