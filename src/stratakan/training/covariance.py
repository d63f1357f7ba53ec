"""Covariance functions as sums of terms, and beliefs about their amplitudes and lengths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stratakan.arrays import Array
from stratakan.kernels import covariance as compiled
from stratakan.kernels.lanes import BYTES, WIDE
from stratakan.saved import saved

WHITE = 0.0  # the smoothness of noise, which no two rows share
_LANES = WIDE * BYTES // 8


@saved
@dataclass(frozen=True)
class Term:
    """amplitude² · Σ_f u_f u′_f · Πᵢ k(|uᵢ − u′ᵢ| / lengths[i]), over columns u of the features.

    With `factors` alone it is a linear model, with `inputs` alone a set of product nodes, and with
    both a linear model whose coefficients are product nodes. With neither it is a constant.
    """

    amplitude: float
    factors: tuple[int, ...] = ()
    inputs: tuple[int, ...] = ()
    lengths: tuple[float, ...] = ()
    smoothness: float = math.inf

    @property
    def order(self) -> int:
        special = {math.inf: compiled.GAUSSIAN, WHITE: compiled.WHITE}
        return special[self.smoothness] if self.smoothness in special else int(2 * self.smoothness)


class Covariance:
    """Terms packed for the kernels. `logs` holds their log amplitudes and log lengths."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = tuple(terms)
        table, columns, values = [], list[int](), list[float]()
        for term in terms:
            table.append(
                (len(values), len(columns), len(term.inputs), len(term.factors), term.order)
            )
            columns += term.inputs + term.factors
            values += (term.amplitude, *term.lengths)
        self.layout = np.array(table, compiled.TERM), np.array(columns, np.int64)
        self.logs = np.log(values)

    def terms_at(self, logs: Array) -> tuple[Term, ...]:
        values = np.exp(logs).tolist()
        return tuple(
            replace(term, amplitude=values[at], lengths=tuple(values[at + 1 :][: len(term.inputs)]))
            for term, at in zip(self.terms, self.layout[0]["log"], strict=True)
        )

    def between(self, X: Array, centres: Array) -> tuple[Array, Array]:
        """[row, centre] for `as_centres`, padding included; and each row's own variance."""
        return compiled.covariances(
            *self.layout, self.logs, np.ascontiguousarray(X), centres, False
        )

    def unexplained(self, X: Array, centres: Array, root: Array, depths: Array) -> Array:
        """[row, 1]: the variance that is left, for `as_centres` and the two parts of `as_root`."""
        result, X = np.empty((len(X), 1)), np.ascontiguousarray(X)
        compiled.unexplained(*self.layout, self.logs, X, centres, root, depths, result)
        return result


def as_centres(X: Array) -> Array:
    """[column, row], padded to whole wide lanes."""
    centres = np.zeros((X.shape[1], -(-len(X) // _LANES) * _LANES))
    centres[:, : len(X)] = X.T
    return centres


def as_root(root: Array) -> tuple[Array, Array]:
    """[panel of rows, column, lane]; and for each panel, the column from which it is all zero."""
    panels = as_centres(root).reshape(root.shape[1], -1, _LANES).transpose(1, 0, 2).copy()
    return panels, root.shape[1] - np.argmax(panels[:, ::-1].any(axis=2), axis=1)


@dataclass(frozen=True, eq=False)
class Belief:
    """A log-normal prior centred on `terms`. The other fields are deviations of logarithms.

    Amplitudes move `together` and each `apart`; so do the lengths. `flatten` stretches the lengths
    by some factor and the amplitudes by its square: that way, product nodes tend to a polynomial.
    """

    terms: tuple[Term, ...]
    together: float = 0.0
    apart: float = 0.05
    lengths_together: float = 0.0
    lengths_apart: float = 0.05
    flatten: float = 0.0

    @cached_property
    def precision(self) -> Array:
        """The inverse covariance of the terms' `logs`."""
        is_length = np.array([i > 0 for term in self.terms for i in range(1 + len(term.inputs))])
        deviations = np.array([[self.together, 0], [0, self.lengths_together]])
        shared = np.vstack([deviations, [2 * self.flatten, self.flatten]])[:, is_length.astype(int)]
        own = np.where(is_length, self.lengths_apart, self.apart)
        return np.linalg.inv(shared.T @ shared + np.diag(own**2))


def linear(factors: Sequence[int], amplitude: float, deviation: float) -> Belief:
    """A linear model in those columns, or a constant if there are none."""
    return Belief((Term(amplitude, tuple(factors)),), deviation)


def noise(amplitude: float, deviation: float, factors: Sequence[int] = ()) -> Belief:
    """Independent errors, of equal size or in proportion to a column."""
    return Belief((Term(amplitude, tuple(factors), smoothness=WHITE),), deviation)


def nodes(
    inputs: Sequence[int],
    amplitude: float,
    length: float,
    smoothness: float = math.inf,
    factors: Sequence[int] = (),
) -> tuple[Term]:
    """Product nodes with one length for all `inputs`."""
    return (Term(amplitude, tuple(factors), tuple(inputs), (length,) * len(inputs), smoothness),)


def additive(
    inputs: Sequence[int], amplitude: float, length: float, smoothness: float = math.inf
) -> tuple[Term, ...]:
    """A function of each input alone."""
    return tuple(Term(amplitude, (), (i,), (length,), smoothness) for i in inputs)
