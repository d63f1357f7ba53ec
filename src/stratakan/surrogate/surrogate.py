"""The fitted model that users hold."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from stratakan.arrays import Array
from stratakan.fidelity.level import Level
from stratakan.kernels.threads import run_all, serial_blas
from stratakan.network import Network
from stratakan.saved import saved
from stratakan.surrogate import storage
from stratakan.surrogate.columns import Columns, Table
from stratakan.surrogate.record import Record
from stratakan.surrogate.solver import Foreign

_BLOCK_ROWS = 4096
_NEAR = 0.05  # of an input's scaled range: a row no further outside does not extrapolate


@saved
@dataclass(frozen=True, eq=False)
class Surrogate:
    """Predicts in physical units from arrays, dataframes, or mappings of names to columns.

    Inputs are encoded by `columns`, joined by the `solver`'s values if there is one, and taken by
    `scaling` to the top `level`.
    """

    columns: Columns
    targets: tuple[str, ...]
    is_flat: bool  # y had one dimension, and so have predictions
    box: Array  # [(least, greatest), encoded column] over the rows of all levels
    scaling: Network
    level: Level
    solver: "Surrogate | Foreign | None" = None
    record: Record | None = None  # None for a model that was not fitted to rows
    remarks: str = ""  # how such a fit ended

    @cached_property
    def _core(self) -> Network:
        """From encoded inputs and the solver's values to physical outputs."""
        return self.scaling.then(self.level.physical)

    @cached_property
    def network(self) -> Network:
        """The whole mean prediction, from encoded inputs."""
        if isinstance(self.solver, Foreign):
            raise ValueError(
                "This model calls a cheap function or regressor of your own, so it is not a "
                "network by itself. Fit it with samples of that level as an (X, y) pair."
            )
        if self.solver is None:
            return self._core
        return Network.join(Network.of(self.columns.width), self.solver.network).then(self._core)

    def encode(self, X: Any) -> Array:
        return self.columns.encode(Table.of(X, "X"))

    def with_solver(self, encoded: Array) -> Array:
        """Encoded inputs followed by the solver's values: what `scaling` takes."""
        return with_solver(self.solver, self.columns, encoded)

    def predict(self, X: Any, return_std: bool = False, low: Any = None) -> Any:
        """The mean and, on request, the deviation of a new run. `low` is the cheap value at X."""
        return self.shaped(self.predict_encoded(self.encode(X), return_std, low))

    def shaped(self, results: Array) -> Any:
        """From `predict_encoded`: the mean, or the mean and the deviation, each shaped like y."""
        results = results[..., 0] if self.is_flat else results
        return results[0] if len(results) == 1 else (results[0], results[1])

    def predict_encoded(self, X: Array, return_std: bool = False, low: Any = None) -> Array:
        """[mean or std, row, output]."""
        if low is None:
            X, z = self.with_solver(X), None
        else:
            X, z = self._with_given(X, Table.of(low, "low").matrix())
        if z is None and not return_std:
            return self._core(X)[None]
        result = np.empty((1 + return_std, len(X), len(self.targets)))

        def fill(first: int) -> None:
            rows = slice(first, first + _BLOCK_ROWS)
            given = None if z is None else z[rows]
            mean, variance = self.level.predict(self.scaling(X[rows]), given)
            result[0, rows] = mean
            if return_std:
                if low is None and isinstance(self.solver, Surrogate):
                    variance += self._inherited_variance(self.solver, X[rows])
                np.sqrt(variance, out=result[1, rows])

        if len(X) > _BLOCK_ROWS:
            with serial_blas():
                run_all(fill, range(0, len(X), _BLOCK_ROWS))
        else:
            fill(0)
        return result

    def _with_given(self, X: Array, values: Array) -> tuple[Array, Array | None]:
        cheaper = self.level.cheaper
        if cheaper is None:
            raise ValueError("This model has a single level, so it takes no cheap values.")
        if values.shape != (len(X), len(cheaper.offsets)):
            raise ValueError(
                f"low must have the shape {len(X), len(cheaper.offsets)}, not {values.shape}."
            )
        if self.solver and not cheaper.cheaper:
            return np.hstack([X, values]), None
        return self.with_solver(X), cheaper.standardised(values)

    def _inherited_variance(self, solver: "Surrogate", X: Array) -> Array:
        std = solver.predict_encoded(X[:, : self.columns.width], return_std=True)[1]
        slopes = self._core.gradient(X)[:, :, self.columns.width :]
        return np.einsum("roz,rz->ro", slopes**2, std**2)

    def gradient(self, X: Any) -> Array:
        """[row, input], or [row, output, input] if y had two dimensions; 0 for a text input."""
        encoded, width = self.encode(X), self.columns.width
        if isinstance(self.solver, Foreign):
            slopes = self._core.gradient(self.with_solver(encoded))
            inner = self.solver.gradient(self.columns, encoded, self.box, slopes.shape[2] - width)
            slopes = slopes[:, :, :width] + slopes[:, :, width:] @ inner
        else:
            slopes = self.network.gradient(encoded)
        if self.columns.has_text:
            slopes = slopes[:, :, self.columns.starts[:-1]] * self.columns.is_number
        return slopes[:, 0] if self.is_flat else slopes

    @cached_property
    def _near_box(self) -> Array:
        """The box, widened at each end by a share of its range as `scaling` sees it."""
        corners = np.pad(self.box, ((0, 0), (0, self.scaling.inputs - self.columns.width)))
        slopes = np.einsum("rii->ri", self.scaling.gradient(corners))[:, : self.columns.width]
        margins = _NEAR * np.ptp(self.scaling(corners), axis=0)[: self.columns.width] / slopes
        return self.box + [[-1], [1]] * margins

    def extrapolates(self, X: Any) -> Array:
        """For each row, whether an input lies well outside the range of the training rows."""
        return self.is_outside(self.encode(X))

    def is_outside(self, encoded: Array) -> Array:
        cells = (encoded < self._near_box[0]) | (encoded > self._near_box[1])
        return cells.any(axis=1) if np.count_nonzero(cells) else np.zeros(len(cells), bool)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model atomically. The file holds training rows, and no foreign cheap level."""
        storage.write(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], low: Any = None) -> "Surrogate":
        """Read a model. `low` is the function or regressor that it was fitted with, if any."""
        model = storage.read(path, cls)
        if isinstance(model.solver, Foreign):
            if low is None:
                raise ValueError(
                    f"{path} was fitted on a cheap function or regressor, which a file cannot "
                    "hold. Open it in Python with stratakan.load(path, low=that)."
                )
            return replace(model, solver=replace(model.solver, source=low))
        if low is not None:
            raise ValueError(f"{path} holds all of its levels: load it without low=.")
        return model


def with_solver(solver: Surrogate | Foreign | None, columns: Columns, X: Array) -> Array:
    if solver is None:
        return X
    values = solver(columns, X) if isinstance(solver, Foreign) else solver.predict_encoded(X)[0]
    return np.hstack([X, values])
