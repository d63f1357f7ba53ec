"""One fitted level of fidelity, with those below it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stratakan.arrays import Array
from stratakan.network import Network
from stratakan.saved import saved
from stratakan.training.fit import Blend, Fit

SOLVER = "solver"  # the kind of a fit that passes a solver's values on


@saved
@dataclass(frozen=True, eq=False)
class Runs:
    """A level's training rows, for a level above that shares some inputs."""

    U: Array
    y: Array  # [row, output], standardised
    held_out: Array  # y as predicted without each row
    is_whole: bool = True  # of very many rows, only the shared ones are kept

    def at(self, U: Array, values: Array) -> Array:
        """For each row of U, the mean of `values` over the runs there; NaN where there is none."""
        groups = np.unique(np.vstack([self.U, U]), axis=0, return_inverse=True)[1].ravel()
        sums = np.zeros((groups.max() + 1, 1 + values.shape[1]))
        np.add.at(sums, groups[: len(values)], np.column_stack([np.ones(len(values)), values]))
        found = sums[groups[len(values) :]]
        return found[:, 1:] / np.where(found[:, :1], found[:, :1], np.nan)


@saved
@dataclass(frozen=True, eq=False)
class Level:
    """Standardised outputs from scaled inputs U; offsets + scales · outputs is in physical units.

    Its *features* are U followed by the cheaper level's outputs z. Each head reads some of them
    and gives one or more outputs.
    """

    inputs: int
    heads: tuple[Blend, ...]
    offsets: Array
    scales: Array
    cheaper: "Level | None" = None
    runs: Runs | None = None

    @cached_property
    def features(self) -> Network:
        """U → (U, z)."""
        identity = Network.of(self.inputs)
        return Network.join(identity, self.cheaper.network) if self.cheaper else identity

    @cached_property
    def link(self) -> Network:
        """(U, z) → outputs."""
        count = len(self.features.outputs)
        return Network.join(*(Network(count, (), h.columns).then(h.network) for h in self.heads))

    @cached_property
    def network(self) -> Network:
        """U → outputs."""
        network = self.features.then(self.link)
        for head, output in zip(self.heads, np.eye(len(self.offsets)), strict=False):
            if head.detail:
                network = Network.sum([network, head.detail.then(Network.linear([output]))])
        return network

    @cached_property
    def physical(self) -> Network:
        """U → outputs in physical units."""
        return self.network.then(Network.scaling(self.scales, self.offsets))

    @property
    def is_given(self) -> bool:
        """Whether a solver supplies its outputs."""
        return self.heads[0].fits[0].kind == SOLVER

    def standardised(self, y: Array) -> Array:
        return (y - self.offsets) / np.where(self.scales, self.scales, 1)

    def in_units(self, standardised: Array) -> Array:
        return self.offsets + self.scales * standardised

    def predict(self, U: Array, z: Array | None = None) -> tuple[Array, Array]:
        """The mean and the variance of a new run, in physical units."""
        mean, variance = self.moments(U, z)
        return self.in_units(mean), np.square(self.scales) * (variance + self.noise)

    def predict_afresh(self, U: Array) -> tuple[Array, Array, Array]:
        """Like `predict`, as if no cheaper run had been made at these rows; then the cheap mean.

        Validation needs this: in a nested design, new inputs will not have such a run.
        """
        assert self.cheaper
        z, runs = self.cheaper.network(U), self.cheaper.runs
        mean, variance = self.predict(U)
        held = runs.at(U, runs.held_out) if runs else np.full_like(z, np.nan)
        nested = np.isfinite(held[:, 0])
        if runs and nested.any():
            z[nested] = held[nested]
            mean[nested], variance[nested] = self.predict(U[nested], z[nested])
            slopes = self.link.gradient(np.hstack([U, z])[nested])[:, :, self.inputs :]
            missed = np.var(runs.y - runs.held_out, axis=0)
            variance[nested] += self.scales**2 * (slopes**2 @ missed)
        return mean, variance, self.cheaper.in_units(z)

    @cached_property
    def noise(self) -> Array:
        """[output]: variances."""
        return np.concatenate([head.noise for head in self.heads])

    @property
    def chain(self) -> list["Level"]:
        """All levels up to this one, cheapest first."""
        return [*(self.cheaper.chain if self.cheaper else ()), self]

    def variance(self, U: Array, z: Array | None = None) -> Array:
        return self.moments(U, z)[1]

    def moments(self, U: Array, z: Array | None = None) -> tuple[Array, Array]:
        """[row, output]: the mean, and the variance without the noise.

        A given z is exact. A predicted one passes its variance on, by the square of the slope.
        """
        doubt = None
        if self.cheaper and z is None:
            z, doubt = self.cheaper.moments(U)
        features, found = U if z is None else np.concatenate([U, z], axis=1), []
        for head, (columns, cheap) in zip(self.heads, self._readings, strict=True):
            doubts = {} if doubt is None else {i: doubt[:, k, None] + echo for i, k, echo in cheap}
            mean, variance = head.moments(features.take(columns, axis=1), doubts)
            if head.detail and doubt is not None:
                mean = mean + head.detail(U)
            found.append((mean, variance))
        if len(found) == 1:
            return found[0]
        means, variances = zip(*found, strict=True)
        return np.hstack(means), np.hstack(variances)

    @cached_property
    def _readings(self) -> list[tuple[Array, list[tuple[int, int, float]]]]:
        """Each head's columns and, for each cheaper output among them: its place there, its
        number, and the variance of its noise that recurs at this level.
        """
        noise, readings = self.cheaper.noise if self.cheaper else np.empty(0), []
        for head in self.heads:
            cheap = ((i, column - self.inputs) for i, column in enumerate(head.columns))
            echoes = [(i, k, head.echo * noise[k]) for i, k in cheap if k >= 0]
            readings.append((np.array(head.columns, int), echoes))
        return readings


@saved
@dataclass(frozen=True, eq=False)
class Shifted:
    """The posterior of a link that reads the cheap level, and its doubt, at moved inputs."""

    inner: Fit  # on (U, cheaper outputs)
    move: Network  # U → moved U
    cheaper: Level

    def variance(self, X: Array) -> Array:
        assert self.inner.posterior
        U = X[:, : self.cheaper.inputs]
        z, doubt = self.cheaper.moments(self.move(U))
        features = np.concatenate([U, z], axis=1)
        slopes = self.inner.network.gradient(features)[:, :, self.cheaper.inputs :]
        carried = np.vecdot(slopes**2, doubt[:, None])
        return self.inner.posterior.variance(features) + carried
