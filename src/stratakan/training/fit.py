"""Fitted candidates, alone and averaged."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np

from stratakan.arrays import Array
from stratakan.network import Jet, Network
from stratakan.saved import saved


class Posterior(Protocol):
    def variance(self, X: Array) -> Array:
        """[row, output]: the uncertainty of the noise-free function."""


Finish: TypeAlias = Callable[[Array], Array]


class Staged(ABC):
    """A posterior that starts with a network, which a blend runs in one pass with its means."""

    @property
    @abstractmethod
    def start(self) -> Network: ...

    @abstractmethod
    def finish(self, values: Array) -> Array:
        """The variance, from the outputs of `start`."""

    def variance(self, X: Array) -> Array:
        return self.finish(self.start(X))


def _stages(posterior: Posterior, inputs: int) -> tuple[Network, Finish]:
    if isinstance(posterior, Staged):
        return posterior.start, posterior.finish
    return Network.of(inputs), posterior.variance


@saved
@dataclass(frozen=True, eq=False)
class Fit:
    """One trained network, and what is known of its errors."""

    kind: str  # in words, for summaries
    network: Network
    posterior: Posterior | None  # None if it is exact
    noise: Array  # [output]: variances
    losses: Array = field(default_factory=lambda: np.empty(0))  # during training

    def behind(self, front: Network) -> "Fit":
        """The same fit, reading the outputs of `front`."""
        posterior = self.posterior and Behind(front, self.posterior)
        return replace(self, network=front.then(self.network), posterior=posterior)


@saved
@dataclass(frozen=True, eq=False)
class Behind(Staged):
    """A posterior that reads the outputs of `front`."""

    front: Network
    inner: Posterior

    @cached_property
    def _inner(self) -> tuple[Network, Finish]:
        return _stages(self.inner, len(self.front.outputs))

    @cached_property
    def start(self) -> Network:
        return self.front.then(self._inner[0])

    def finish(self, values: Array) -> Array:
        return self._inner[1](values)


@saved
@dataclass(frozen=True, eq=False)
class Transformed(Staged):
    """The posterior of outer(inner), for one output. Its noise follows the slope of `outer`."""

    inner: Fit
    outer: Network
    noise: Array  # the mean over the training rows, which is counted elsewhere

    @cached_property
    def _inner(self) -> tuple[Network, Finish]:
        assert self.inner.posterior
        return _stages(self.inner.posterior, self.inner.network.inputs)

    @cached_property
    def start(self) -> Network:
        return Network.join(self.inner.network, self._inner[0])

    def finish(self, values: Array) -> Array:
        squares = np.square(self.outer.jet(Jet.at(values[:, :1], [0])).channels[1])
        own = squares * self._inner[1](values[:, 1:])
        return own + np.maximum(squares * self.inner.noise - self.noise, 0)


@saved
@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted average of fits, which all read the same columns of their level's inputs."""

    fits: tuple[Fit, ...]
    weights: Array
    columns: tuple[int, ...]
    widening: float = 1.0  # of the fits' variances, since their priors were tuned on the same rows
    outliers: tuple[int, ...] = ()  # training rows that were set aside
    echo: float = 0.0  # the share of the cheaper level's noise variance that recurs at this one
    detail: Network | None = None  # of the level's U: what that adds near the cheaper rows
    residuals: Array | None = field(default=None, metadata={"saved": False})  # held out, or NaN

    @classmethod
    def of(cls, fit: Fit, columns: tuple[int, ...]) -> "Blend":
        return cls((fit,), np.ones(1), columns)

    @cached_property
    def network(self) -> Network:
        networks = [fit.network for fit in self.fits]
        return Network.sum(networks, self.weights) if len(networks) > 1 else networks[0]

    @cached_property
    def noise(self) -> Array:
        return self.weights @ np.array([fit.noise for fit in self.fits])

    @cached_property
    def _plan(self) -> tuple[Network, list[tuple[slice, Finish, float]], Array]:
        """A network, what to do with its last outputs, and a constant part of the variance.

        It gives the mean, each fit's weighted distance from that, and what each posterior starts
        with. Then a posterior has its columns, its way to finish, and a weight.
        """
        parts, count, ends = [self.network], len(self.fits), []
        if count > 1:  # an average has one output
            apart = (np.eye(count) - self.weights[:, None]) * np.sqrt(self.weights)
            parts.append(Network.join(*(f.network for f in self.fits)).then(Network.linear(apart)))
        # The fits with a posterior speak for all. Some of their noise may be others' variance.
        heard = [(f, w) for f, w in zip(self.fits, self.weights, strict=True) if f.posterior]
        total, excess = sum(weight for _, weight in heard), np.zeros_like(self.noise)
        for fit, weight in heard:
            assert fit.posterior
            start, finish = _stages(fit.posterior, self.network.inputs)
            first = sum(len(part.outputs) for part in parts)
            parts.append(start)
            columns = slice(first, first + len(start.outputs))
            ends.append((columns, finish, self.widening * weight / total))
            excess += (fit.noise - self.noise) * weight / total
        return Network.join(*parts), ends, excess

    def moments(self, X: Array, doubts: Mapping[int, Array]) -> tuple[Array, Array]:
        """[row, output]: the mean, and the variance within the fits and between them.

        The columns in `doubts` pass those variances on, by the square of the mean's slope.
        """
        network, ends, variance = self._plan
        inputs = Jet.at(X, [*doubts]) if doubts else Jet(X[None])
        channels, outputs = network.jet(inputs).channels, len(self.noise)
        values = channels[0]
        for columns, finish, weight in ends:
            variance = variance + weight * finish(values[:, columns])
        if len(self.fits) > 1:
            apart = values[:, 1 : 1 + len(self.fits)]
            variance = np.maximum(variance, 0) + np.vecdot(apart, apart)[:, None]
        elif not ends:
            variance = np.zeros((len(X), outputs))
        for channel, doubt in enumerate(doubts.values(), 1):
            variance += np.square(channels[channel, :, :outputs]) * doubt
        return values[:, :outputs], variance
