"""Values together with their input derivatives."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from stratakan.arrays import Array

NO_PAIRS = np.empty((0, 2), np.int64)


@dataclass(eq=False, slots=True)
class Jet:
    """channels[0] holds values, then come first derivatives, then a second one for each pair."""

    channels: Array  # [channel, row, node]
    pairs: Array = field(default_factory=lambda: NO_PAIRS)  # the two first-derivative channels

    @classmethod
    def at(
        cls, X: Array, first: Sequence[int] = (), second: Sequence[tuple[int, int]] = ()
    ) -> "Jet":
        """Inputs, to be differentiated by the columns `first`, and by `second` pairs of those."""
        channels = np.zeros((1 + len(first) + len(second), *X.shape), X.dtype)
        channels[0] = X
        for channel, column in enumerate(first, 1):
            channels[channel, :, column] = 1
        if not second:
            return cls(channels, NO_PAIRS)
        pairs = [[1 + list(first).index(column) for column in pair] for pair in second]
        return cls(channels, np.array(pairs, np.int64))

    def __len__(self) -> int:
        return self.channels.shape[1]

    def __getitem__(self, rows: slice | Array) -> "Jet":
        return Jet(self.channels[:, rows], self.pairs)
