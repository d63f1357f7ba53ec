"""The rows of an expensive level, as the candidates for its link to the cheaper one see them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from stratakan.arrays import Array
from stratakan.bases import Spline
from stratakan.fidelity.level import Level, Runs
from stratakan.network import Edges, Network, SumLayer
from stratakan.training.kriging import multiplied

_MOST_CROSSED_INPUTS = 6
_MOST_MULTIPLIED_INPUTS = 20
_ROWS_TO_DISMISS = 20
_BEYOND_CHANCE = 5.0  # for rows · R², which is about χ² with one degree of freedom
_ABSOLUTE = Spline.on([-1, 0, 1], 1), np.array([[1.0], [0], [1]])


@dataclass(frozen=True, eq=False)
class Link:
    """y, standardised from `offset` and `scale`, on the columns `x` and on one cheaper output.

    Candidates read the *variables* (x, z, s): the centred inputs, the centred cheap value, and a
    copy s of it that a kink may shift. `lift` takes those to the features of a covariance.
    """

    features: Array  # [row, (U, cheaper outputs)]
    y: Array
    offset: float
    scale: float
    x: tuple[int, ...]
    cheaper: Level
    output: int

    @property
    def U(self) -> Array:
        return self.features[:, : self.cheaper.inputs]

    @property
    def z_column(self) -> int:
        return self.cheaper.inputs + self.output

    def reading(self, columns: Iterable[int]) -> Network:
        """The network that picks those columns of the features."""
        return Network(self.features.shape[1], (), tuple(columns))

    @property
    def z(self) -> Array:
        return self.features[:, self.z_column]

    @property
    def all_runs(self) -> Runs | None:
        """The cheap runs, unless only those at shared inputs were kept."""
        runs = self.cheaper.runs
        return runs if runs and runs.is_whole else None

    @cached_property
    def surprises(self) -> Array:
        """[row]: the cheap run less its prediction, where one has the same inputs; else NaN."""
        if (runs := self.cheaper.runs) is None:
            return np.full(len(self.y), np.nan)
        return runs.at(self.U, runs.y)[:, self.output] - self.z

    @property
    def is_informative(self) -> bool:
        """False if the cheap runs are as good as noise: they predict neither each other nor y."""
        if (runs := self.all_runs) is None or len(runs.y) < _ROWS_TO_DISMISS:
            return True
        cheap, nested = runs.y[:, self.output], np.isfinite(self.surprises)
        explained = 1 - np.var(cheap - runs.held_out[:, self.output]) / np.var(cheap)
        z, y = self.observed[nested, self.z_column], self.y[nested]
        shared = np.corrcoef(z, y)[0, 1] ** 2 if len(y) > 2 and np.ptp(z) and np.ptp(y) else 0
        return bool(max(len(cheap) * explained, len(y) * shared) > _BEYOND_CHANCE)

    @cached_property
    def observed(self) -> Array:
        """The features, with the cheap run's own value wherever there is one."""
        features = self.features.copy()
        features[:, self.z_column] += np.nan_to_num(self.surprises)
        return features

    @cached_property
    def _z_units(self) -> tuple[float, float]:
        return self.z.mean(), np.sqrt(0.5 + 0.5 * self.z.var())

    @property
    def z_scale(self) -> float:
        return self._z_units[1]

    @cached_property
    def slope(self) -> float:
        """Of the straight line from z to y."""
        return float(np.mean(self.y * self.z) / self.z.var())

    @cached_property
    def scatter(self) -> float:
        """The largest noise deviation of any cheaper level, as a share of that level's spread."""
        noises = (
            level.noise[min(self.output, len(level.noise) - 1)] for level in self.cheaper.chain
        )
        return float(np.sqrt(max(noises)))

    @property
    def cleanness(self) -> float:
        """From 1 if the cheaper levels are free of noise to 0 if it is well over 3 %."""
        return 1 / (1 + (self.scatter / 0.03) ** 2)

    @cached_property
    def variables(self) -> Network:
        """(U, cheaper outputs) → (x, z, s)."""
        (mean, scale), z = self._z_units, self.z_column
        scales = np.array([1.0] * len(self.x) + [1 / scale] * 2)
        offsets = np.array([-0.5] * len(self.x) + [-mean / scale] * 2)
        return self.reading((*self.x, z, z)).then(Network.scaling(scales, offsets))

    @cached_property
    def _parts(self) -> dict[str, Network]:
        d, (mean, scale) = len(self.x), self._z_units
        x, z = tuple(range(d)), (d,)

        def pick(columns: tuple[int, ...]) -> Network:
            return Network(d + 2, (), columns)

        def times(left: tuple[int, ...], right: tuple[int, ...], factor: float = 1) -> Network:
            return multiplied(pick(left), pick(right), factor * np.eye(len(left)))

        def above(anchor: float) -> Network:
            size = np.hypot(1, anchor)
            return Network.of(d + 2, SumLayer.linear(z, [scale / size], (mean - anchor) / size))

        cheap = self.z if self.all_runs is None else self.all_runs.y[:, self.output]
        baseline = cheap.min() if np.mean((cheap - cheap.mean()) ** 3) > 0 else cheap.max()
        parts = {
            "x": pick(x),
            "z": pick(z),
            "z²": times(z, z),
            "|s|": Network.of(d + 2, SumLayer((Edges(d + 1, *_ABSOLUTE, 0.0),))),
            "z − zero": above(
                -self.cheaper.offsets[self.output] / self.cheaper.scales[self.output]
            ),
            "z − baseline": above(baseline),
        }
        if 0 < d <= _MOST_MULTIPLIED_INPUTS:
            parts["x²"] = times(x, x, 2)
        if 1 < d <= _MOST_CROSSED_INPUTS:
            left, right = zip(*combinations(x, 2), strict=True)
            parts["x x′"] = times(left, right, 2)
        return parts

    @cached_property
    def lift(self) -> Network:
        return Network.join(*self._parts.values())

    @cached_property
    def lifted(self) -> Network:
        return self.variables.then(self.lift)

    @cached_property
    def columns(self) -> dict[str, tuple[int, ...]]:
        """Of `lift`'s outputs, by name; then of two more that only training rows have."""
        sizes = {name: len(part.outputs) for name, part in self._parts.items()}
        sizes |= {"surprise": 1, "doubt": 1}
        ends = np.cumsum(list(sizes.values())).tolist()
        return {
            name: tuple(range(end - sizes[name], end))
            for name, end in zip(sizes, ends, strict=True)
        }

    def doubts_at(self, U: Array) -> Array:
        """[row]: the deviation of the cheap prediction."""
        return np.sqrt(self.cheaper.variance(U)[:, self.output])

    @cached_property
    def doubts(self) -> Array:
        return self.doubts_at(self.U) * np.isnan(self.surprises)

    def tabulate(self, variables: Array, doubts: Array) -> Array:
        """[row, column]: what a covariance reads at the training rows."""
        return np.column_stack([self.lift(variables), np.nan_to_num(self.surprises), doubts])

    @cached_property
    def table(self) -> Array:
        return self.tabulate(self.variables(self.observed), self.doubts)
