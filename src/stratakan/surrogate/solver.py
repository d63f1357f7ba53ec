"""A cheap level that is not fitted here: a function or somebody else's regressor."""

from dataclasses import dataclass, field
from typing import Any

import narwhals
import numpy as np

from stratakan.arrays import Array
from stratakan.saved import saved
from stratakan.surrogate.columns import Columns, Table

_STEP = 6e-6  # of an input's range: the cube root of the machine's precision


@saved
@dataclass(frozen=True, eq=False)
class Foreign:
    """It is always called with the kind of X that the model was fitted on."""

    library: str  # of that dataframe; empty for an array
    source: Any = field(default=None, metadata={"saved": False})

    def __call__(self, columns: Columns, X: Array) -> Array:
        """[row, output] at encoded inputs."""
        given: Any = X.copy()
        if self.library:
            given = narwhals.from_dict(columns.decode(given), backend=self.library).to_native()  # type: ignore[arg-type]
        elif columns.has_text:
            given = np.array([*columns.decode(X).values()], object).T
        answer = Table.of(
            getattr(self.source, "predict", self.source)(given), "The cheap level's answer"
        )
        if len(answer) != len(X):
            raise ValueError(f"The cheap level gave {len(answer)} values for {len(X)} rows.")
        return answer.matrix()

    def gradient(self, columns: Columns, X: Array, box: Array, outputs: int) -> Array:
        """[row, output, encoded column], by central differences."""
        result = np.zeros((len(X), outputs, X.shape[1]))
        for i in columns.starts[:-1][columns.is_number]:
            step = _STEP * (np.ptp(box[:, i]) or 1)
            above, below = X.copy(), X.copy()
            # An input that is positive throughout may span decades, and must stay positive.
            step = (
                np.minimum(step, 1e-3 * np.maximum(X[:, i], box[0, i])) if box[0, i] > 0 else step
            )
            above[:, i] += step
            below[:, i] -= step
            change = self(columns, above) - self(columns, below)
            result[:, :, i] = change / (above - below)[:, i, None]
        return result
