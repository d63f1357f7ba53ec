"""Fitting one level on top of another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stratakan.arrays import Array
from stratakan.fidelity import automatic, mfkan
from stratakan.fidelity.level import SOLVER, Level, Runs
from stratakan.fidelity.link import Link
from stratakan.fidelity.settings import Explicit, Settings
from stratakan.network import Network
from stratakan.training import choice, wide
from stratakan.training.fit import Blend, Fit
from stratakan.training.outliers import diverged_rows

_MOST_RUNS = 2000


def fit_level(
    settings: Settings,
    U: Array,
    y: Array,
    usable: int,
    cheaper: Level | None,
    seed: int,
    standardise: bool = True,
    shared: Sequence[int] = (),
) -> Level:
    """Fit y[row, output], in physical units, on the first `usable` columns of U and on `cheaper`.

    Later columns hold a solver's values. They reach the level only through `cheaper`. The level
    above is validated at the inputs of the `shared` rows.
    """
    features = np.hstack([U, cheaper.network(U)]) if cheaper else U
    varies = np.ptp(features, axis=0) > 0
    x = tuple(np.flatnonzero(varies[:usable]).tolist())
    z = tuple(range(U.shape[1], features.shape[1]))
    misses = np.full(y.shape, np.nan)  # held-out residuals, where they are known
    if isinstance(settings, Explicit):
        identity = np.zeros(y.shape[1]), np.ones(y.shape[1])
        offsets, scales = standardisation(y) if standardise else identity
        targets = (y - offsets) / np.where(scales, scales, 1)
        z = tuple(column for column in z if varies[column])
        head = _fit_explicit(settings, features, targets, x, z, np.random.default_rng(seed))
        return _with_runs(
            Level(U.shape[1], (head,), offsets, scales, cheaper), U, y, misses, shared
        )

    input_zeros = np.array(settings.zeros or [np.nan] * usable)

    def fit_head(output: int) -> tuple[Blend, float, float]:
        rng, own = np.random.default_rng(seed), min(output, len(z) - 1)  # one z may serve all
        diverged = diverged_rows(U[:, x], y[:, output])
        rows = _informative(U, y[:, output], diverged, rng)
        (offset,), (scale,) = standardisation(y[rows, output, None])
        target = (y[rows, output] - offset) / (scale or 1)
        shuffled, is_linked = features[rows], bool(cheaper and varies[z[own]])

        def narrow(part: Array | slice, x: tuple[int, ...]) -> Blend:
            zeros = np.append(input_zeros[list(x)], -offset / scale)
            if cheaper and is_linked:
                link = Link(shuffled[part], target[part], offset, scale, x, cheaper, own)
                if link.is_informative or not x:
                    return automatic.fit_link(link, settings.basis, zeros, rng)
            X = shuffled[part][:, x]
            head = choice.fit_single(X, target[part], settings.basis, rng, zeros)
            return replace(head, columns=tuple(x[column] for column in head.columns))

        if not (scale and (x or is_linked)):
            head = _constant(target[:, None])
        elif len(x) > wide.MOST_NARROW:
            head = wide.fit_wide(shuffled, target, x, narrow, is_linked, rng)
        else:
            head = narrow(slice(None), x)
        if head.residuals is not None:
            misses[rows[: len(head.residuals)], output] = head.residuals
        return replace(head, outliers=diverged, residuals=None), offset, scale

    heads, *units = zip(*map(fit_head, range(y.shape[1])), strict=True)
    offsets, scales = np.array(units)
    return _with_runs(Level(U.shape[1], heads, offsets, scales, cheaper), U, y, misses, shared)


def _with_runs(level: Level, U: Array, y: Array, misses: Array, shared: Sequence[int]) -> Level:
    is_whole, outliers = len(y) <= _MOST_RUNS, [row for h in level.heads for row in h.outliers]
    kept = np.setdiff1d(np.arange(len(y)) if is_whole else shared, outliers).astype(int)
    if not len(kept):
        return level
    U, y = U[kept], level.standardised(y[kept])
    columns = zip(misses.T, (y - level.network(U)).T, strict=True)
    held_out = y - np.column_stack([_filled(known, kept, fitted) for known, fitted in columns])
    return replace(level, runs=Runs(U, y, held_out, is_whole))


def _filled(misses: Array, kept: Array, fitted: Array) -> Array:
    """The kept rows' held-out misses. Where one is NaN, the `fitted` miss grows to their size."""
    known, is_lacking = misses[np.isfinite(misses)], np.isnan(misses[kept])
    if len(known) and fitted[is_lacking].any():
        fitted = fitted * max(1, np.sqrt(np.mean(known**2) / np.mean(fitted[is_lacking] ** 2)))
    return np.where(is_lacking, fitted, misses[kept])


def _informative(U: Array, y: Array, diverged: tuple[int, ...], rng: np.random.Generator) -> Array:
    """The other rows, shuffled, less exact repeats: those would pass for proof of no noise."""
    rows = np.delete(np.arange(len(y)), diverged)
    table = np.column_stack([U[rows], (y[rows] - y[rows[0]]) / (np.ptp(y[rows]) or 1)])
    return rng.permutation(rows[np.sort(np.unique(table.round(9), axis=0, return_index=True)[1])])


def standardisation(y: Array) -> tuple[Array, Array]:
    """Each column's mean and deviation; for a constant column, its very value and 0."""
    is_constant = np.ptp(y, axis=0) == 0
    return np.where(is_constant, y[0], y.mean(axis=0)), np.where(is_constant, 0, y.std(axis=0))


def given_level(inputs: int, offsets: Array, scales: Array) -> Level:
    """A level whose outputs a solver supplies, as the last columns of U."""
    outputs = len(offsets)
    fit = Fit(SOLVER, Network.of(outputs), None, np.zeros(outputs))
    return Level(inputs, (Blend.of(fit, tuple(range(inputs - outputs, inputs))),), offsets, scales)


def _constant(y: Array) -> Blend:
    network = Network.linear(np.zeros((1, y.shape[1])), y.mean(axis=0))
    return Blend.of(Fit("constant", network, None, y.var(axis=0) * (1 + 1 / len(y))), (0,))


def _fit_explicit(
    settings: Explicit,
    features: Array,
    y: Array,
    x: tuple[int, ...],
    z: tuple[int, ...],
    rng: np.random.Generator,
) -> Blend:
    def renumbered(chosen: tuple[int, ...] | None) -> tuple[int, ...]:
        return tuple(i for i, c in enumerate(x + z) if chosen is None or c in chosen + z)

    if not (x + z and np.ptp(y, axis=0).any()):
        return _constant(y)
    if not z:
        return Blend.of(mfkan.fit_kan(settings, features[:, x], y, rng), x)
    linear, nonlinear = renumbered(settings.linear_inputs), renumbered(settings.nonlinear_inputs)
    settings = replace(settings, linear_inputs=linear, nonlinear_inputs=nonlinear)
    return Blend.of(mfkan.fit_mfkan(settings, features[:, x + z], y, rng), x + z)
