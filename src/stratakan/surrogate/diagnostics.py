"""What happened in a fit: how accurate it is, and what it made of the data."""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from stratakan.arrays import Array
from stratakan.fidelity.fitting import fit_level, standardisation
from stratakan.fidelity.level import Level, Runs
from stratakan.kernels.threads import run_all, serial_blas
from stratakan.surrogate.record import Record, Validation
from stratakan.surrogate.surrogate import Surrogate
from stratakan.training.rough import find_roughness

_ROWS_FOR_ROUGHNESS = 128

logger = logging.getLogger("stratakan")


@dataclass(frozen=True)
class Diagnostics:
    """Figures are in physical units. Lists hold one item for each fitted level, cheapest first."""

    model: Surrogate

    @property
    def record(self) -> Record:
        if self.model.record is None:
            raise ValueError(
                "This model was not fitted to rows of data, so it has no such figures."
            )
        return self.model.record

    @property
    def levels(self) -> list[Level]:
        return self.model.level.chain[-len(self.record.rows) :]

    @property
    def noise(self) -> Array:
        """[level, output]: standard deviations."""
        deviations = (level.scales * np.sqrt(level.noise) for level in self.levels)
        return np.array(np.broadcast_arrays(*deviations))  # one cheap output may serve several

    @property
    def outliers(self) -> list[list[int]]:
        """The rows that were set aside, counted from 0."""
        return [
            sorted({row for head in level.heads for row in head.outliers}) for level in self.levels
        ]

    @property
    def kind_weights(self) -> list[dict[str, float]]:
        """The share of each kind of network, largest first, averaged over outputs."""
        result = []
        for level in self.levels:
            shares: dict[str, float] = defaultdict(float)
            for head in level.heads:
                for fit, weight in zip(head.fits, head.weights, strict=True):
                    shares[fit.kind] += float(weight) / len(level.heads)
            result.append(dict(sorted(shares.items(), key=lambda item: -item[1])))
        return result

    @cached_property
    def fractal_dimension(self) -> Array:
        """[output, input]: the box dimension along each input, from 1 (smooth) to 2.

        Roughness shows only in many rows. With fewer at the expensive level, the rows of the
        fullest level speak for it.
        """
        rows, columns = self.record.rows[-1], self.model.columns
        if len(rows.y) < _ROWS_FOR_ROUGHNESS:
            rows = max(reversed(self.record.rows), key=lambda level: len(level.y))
        U = self.model.scaling(rows.X)[:, : columns.width]
        U = (U - U.min(axis=0)) / np.maximum(np.ptp(U, axis=0), 1e-300)
        offsets, scales = standardisation(rows.y)
        outputs = ((rows.y - offsets) / np.where(scales, scales, 1)).T
        found = np.array([find_roughness(U, y).dimension[columns.starts[:-1]] for y in outputs])
        return np.broadcast_to(found, (len(self.model.targets), len(columns.names)))

    @cached_property
    def linear_share(self) -> Array | None:
        """[output]: how much of the model's variance is linear in the inputs and the cheap value.

        It is taken over the rows of all levels, since a few expensive rows always look linear.
        """
        level = self.model.level
        if level.cheaper is None:
            return None
        U = self.model.scaling(np.vstack([rows.X for rows in self.record.rows]))
        features, y = (
            values - values.mean(axis=0) for values in (level.features(U), level.network(U))
        )
        missed = y - features @ np.linalg.lstsq(features, y)[0]
        return 1 - missed.var(axis=0) / np.maximum(y.var(axis=0), 1e-300)

    @property
    def validation(self) -> Validation:
        """Cross-validation of the expensive level. It is run once, and saved with the model."""
        if self.record.validation is None:
            with serial_blas():
                self.record.validation = self._cross_validate()
        return self.record.validation

    def _cross_validate(self) -> Validation:
        """Each fold repeats the whole fit of the level, the choice among candidates included."""
        record, cheaper, usable = self.record, self.model.level.cheaper, self.model.columns.width
        U, y = self.model.scaling(record.rows[-1].X), record.rows[-1].y
        fold_of = _folds(U, record.seed)
        folds = int(fold_of.max()) + 1
        mean, variance, alone, cheap = np.empty((4, *y.shape))
        with_runs = cheaper and self._with_own_runs(cheaper, U)

        def run(fold: int) -> None:
            logger.info("Cross-validating: fold %d of %d", fold + 1, folds)
            held = fold_of == fold
            fit = partial(fit_level, record.settings, U[~held], y[~held], usable)
            single = fit(None, record.seed, record.rescale)
            if cheaper:
                level = replace(fit(cheaper, record.seed, record.rescale), cheaper=with_runs)
                mean[held], variance[held], cheap[held] = level.predict_afresh(U[held])
                alone[held] = single.physical(U[held])
            else:
                mean[held], variance[held] = single.predict(U[held])

        run_all(run, range(folds))
        baselines = (alone, cheap) if cheaper else (None, None)
        return Validation(y, mean, np.sqrt(variance), baselines[0], baselines[1], folds)

    def _with_own_runs(self, cheaper: Level, U: Array) -> Level:
        """If one of our fitted models supplies the level, it has that model's runs at U."""
        solver = self.model.solver
        if not (cheaper.is_given and isinstance(solver, Surrogate) and solver.level.runs):
            return cheaper
        top, runs, X = solver.level, solver.level.runs, self.record.rows[-1].X
        theirs = solver.scaling(solver.with_solver(X[:, : solver.columns.width]))
        y, held_out = (
            cheaper.standardised(top.in_units(runs.at(theirs, values)))
            for values in (runs.y, runs.held_out)
        )
        shared = np.isfinite(y[:, 0])
        return replace(cheaper, runs=Runs(U[shared], y[shared], held_out[shared], is_whole=False))


def _folds(U: Array, seed: int) -> Array:
    """Each row's fold. Repeats of one input stay together, or they would predict each other."""
    groups = np.unique(U, axis=0, return_inverse=True)[1].ravel()
    groups = groups if groups.any() else np.arange(len(U))
    count = groups.max() + 1
    return np.random.default_rng(seed).permutation(count)[groups] % (10 if count <= 200 else 5)
