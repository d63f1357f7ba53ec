"""What a model remembers of its fit, so that it can be checked later without the data."""

from dataclasses import dataclass

import numpy as np

from stratakan.arrays import Array
from stratakan.fidelity.settings import Settings
from stratakan.saved import saved

KEPT_ROWS = 2000  # of each level


@saved
@dataclass(frozen=True, eq=False)
class Rows:
    """A level's training rows, or a random sample of them, in physical units."""

    X: Array  # encoded inputs, then the solver's values
    y: Array  # [row, output]
    total: int

    @classmethod
    def sample(cls, X: Array, y: Array) -> "Rows":
        kept = np.sort(
            np.random.default_rng(0).choice(len(X), min(len(X), KEPT_ROWS), replace=False)
        )
        return cls(X[kept], y[kept], len(X))

    def found_in(self, X: Array) -> list[int]:
        """For each of these inputs that X has too, one of its rows there."""
        own = {row.tobytes() for row in self.X}
        return [*{key: at for at, row in enumerate(X) if (key := row.tobytes()) in own}.values()]


@saved
@dataclass(frozen=True, eq=False)
class Validation:
    """Each kept expensive row, predicted without it: all [row, output], in physical units."""

    actual: Array
    mean: Array
    std: Array
    expensive_only: Array | None  # None for a single level
    cheap_only: Array | None
    folds: int

    @property
    def errors(self) -> dict[str, Array]:
        """[output]: the root mean square error of the model and of its baselines."""
        models = {
            "model": self.mean,
            "expensive_only": self.expensive_only,
            "cheap_only": self.cheap_only,
        }
        return {
            name: np.sqrt(np.mean((predicted - self.actual) ** 2, axis=0))
            for name, predicted in models.items()
            if predicted is not None
        }

    @property
    def cheap_helped(self) -> Array | None:
        """[output]: whether the error fell by a tenth, and by more than chance would explain."""
        if self.expensive_only is None:
            return None
        gains = np.abs(self.expensive_only - self.actual) - np.abs(self.mean - self.actual)
        is_clear = gains.mean(axis=0) > gains.std(axis=0) / np.sqrt(len(gains) - 1)
        return is_clear & (self.errors["model"] < 0.9 * self.errors["expensive_only"])


@saved
@dataclass(eq=False)
class Record:
    rows: tuple[Rows, ...]  # for each level that was fitted to rows, cheapest first
    settings: Settings  # of the expensive level
    cheap_settings: Settings
    seed: int
    rescale: bool
    validation: Validation | None = None  # filled in on first use
