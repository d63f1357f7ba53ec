"""Adam, as the papers use it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from time import perf_counter

import numpy as np

from stratakan.arrays import Array
from stratakan.bases import MAX_CONTRACTION, Fractal, Spline
from stratakan.kernels import adam as kernels
from stratakan.kernels.program import aligned_zeros
from stratakan.kernels.threads import POOL, run_all
from stratakan.network import running
from stratakan.network.packing import Block
from stratakan.saved import saved
from stratakan.training.checkpoints import Progress
from stratakan.training.outcome import Outcome
from stratakan.training.parameters import Parameters
from stratakan.training.residuals import Misfit, Problem, Residuals

_PAUSE_SECONDS = 0.05  # compiled code comes back this often, so that Ctrl-C is seen


@saved
@dataclass(frozen=True)
class Adam:
    """Adam with Nesterov momentum. `rate` and `steps` may list a value for each grid stage."""

    rate: float | Sequence[float] = 0.005
    steps: int | Sequence[int] = 2000
    batch: int | None = None  # rows drawn for each step; all of them by default
    clip: float = math.inf  # the largest norm of a gradient
    precision: str = "float32"

    def __post_init__(self) -> None:
        for name in ("rate", "steps", "batch", "clip"):
            if (value := getattr(self, name)) is not None and not np.all(np.greater(value, 0)):
                raise ValueError(f"Adam's {name} must be positive, not {value}.")
        if self.precision not in ("float32", "float64"):
            raise ValueError(f"precision must be 'float32' or 'float64', not {self.precision!r}.")

    def minimise(
        self, problem: Problem, rng: np.random.Generator, earlier: Outcome | None = None
    ) -> Outcome:
        """Train one stage, going on from the `earlier` one's moments."""
        stage = earlier.stage + 1 if earlier else 0
        rate, steps = (np.ravel(v)[min(stage, np.size(v) - 1)] for v in (self.rate, self.steps))
        descent = Descent(self, problem, rng, earlier.memory if earlier else None)
        losses, burst = np.zeros(int(steps)), 1
        progress = Progress(descent, problem, rng, losses, self)
        while progress.done < len(losses):
            start, part = perf_counter(), losses[progress.done :][:burst]
            descent.advance(float(rate), part)
            if not np.isfinite(part[-1]):
                raise ValueError(f"Adam diverged at a learning rate of {rate}. Try a lower one.")
            progress.advance(len(part))
            burst *= 2 if perf_counter() - start < _PAUSE_SECONDS / 2 else 1
        return Outcome.after(earlier, descent.parameters.network(), losses, descent)


class Descent:
    """Adam under way on one problem."""

    def __init__(
        self, adam: Adam, problem: Problem, rng: np.random.Generator, earlier: "Descent | None"
    ) -> None:
        self.parameters = Parameters(problem.network, adam.precision)
        self.steps_done: int = earlier.steps_done if earlier else 0
        self._rng, self._batch, self._residuals = rng, adam.batch, problem.residuals
        self.advance: Callable[[float, Array], None] = self._advance_in_python
        shares = 1
        if len(problem.residuals) == 1 and isinstance(misfit := problem.residuals[0], Misfit):
            rows, work = self._rows(misfit), 3 * self.parameters.packing.work
            arrays = misfit.inputs.channels, misfit.targets, misfit.scales / rows**0.5
            self._data = tuple(np.array(a, adam.precision, order="C") for a in arrays)
            self.advance, shares = self._advance_compiled, POOL.shares(rows, work, is_awake=True)
        self._lay_out(problem, adam.clip, shares)
        if earlier:
            self._inherit(earlier)

    def _lay_out(self, problem: Problem, clip: float, shares: int) -> None:
        """Variables mirror the weights, and the gains follow. Both fill whole lanes."""
        weights, blocks = self.parameters.weights, self.parameters.blocks
        lanes = self.parameters.packing.lanes
        size = padded = -(-len(weights) // lanes) * lanes
        self._gain_blocks: dict[int, Block] = {}
        runs = []
        for index, block in enumerate(blocks):
            gains, width = kernels.PLAIN, block.values.shape[-1]
            if block.is_contractions:
                gains = kernels.SQUASHED
            elif problem.gains and isinstance(block.edges.basis, Spline | Fractal):
                self._gain_blocks[index] = Block(block.values[:1], block.edges, size)
                gains, size = size, size + width
            runs.append((block.start, block.stop, width, gains))
        size = -(-size // lanes) * lanes
        variables, paces, mean, square, slopes = (aligned_zeros(size, weights) for _ in range(5))
        variables[: len(weights)], variables[padded:], paces[padded:] = weights, 1, 1
        for block in blocks:
            block.within(paces)[:] = 1 if block.is_contractions else block.edges.pace
            if block.is_contractions:
                squashed = np.clip(block.values / MAX_CONTRACTION, -1 + 1e-7, 1 - 1e-7)
                block.within(variables)[:] = np.arctanh(squashed)
        gradients = aligned_zeros(shares * padded, weights).reshape(shares, padded)
        self.state = kernels.AdamState(
            variables,
            paces,
            np.array(runs, kernels.RUN),
            mean,
            square,
            slopes,
            gradients,
            problem.penalties.table(blocks),
            float(clip),
        )

    def _inherit(self, earlier: "Descent") -> None:
        """Keep the gains, and interpolate the moments onto the new grids."""
        for index, block in self._gain_blocks.items():
            for name in ("variables", "mean", "square"):
                old = earlier._gain_blocks[index].within(getattr(earlier.state, name))
                block.within(getattr(self.state, name))[:] = old
            gain = block.within(self.state.variables)
            gain[gain == 0] = 1
            self.parameters.blocks[index].within(self.state.variables)[:] /= gain
        for block, before in zip(self.parameters.blocks, earlier.parameters.blocks, strict=True):
            for name in ("mean", "square"):
                old, new = (
                    np.atleast_2d(before.within(getattr(earlier.state, name))),
                    np.atleast_2d(block.within(getattr(self.state, name))),
                )
                place = np.linspace(0, len(old) - 1, len(new))
                share = (place % 1)[:, None]
                below, above = old[place.astype(int)], old[np.ceil(place).astype(int)]
                new[:] = (1 - share) * below + share * above

    def _rows(self, residuals: Residuals) -> int:
        return min(self._batch or len(residuals), len(residuals))

    def _draw(self, residuals: Residuals, steps: int) -> Array:
        """[step, row] of the batches, or one line of every row."""
        if self._rows(residuals) == len(residuals):
            return np.arange(len(residuals))[None]
        if len(residuals) > 4 * self._rows(residuals):  # repeats within a batch are then rare
            return self._rng.integers(len(residuals), size=(steps, self._rows(residuals)))
        orders = self._rng.permuted(np.tile(np.arange(len(residuals)), (steps, 1)), axis=1)
        return orders[:, : self._rows(residuals)].copy()

    def _update(self, rate: float) -> None:
        self.steps_done += 1
        kernels.update(self.parameters.weights, self.state, rate, self.steps_done)

    def _advance_compiled(self, rate: float, losses: Array) -> None:
        """A step for each of `losses`, without coming back to Python."""
        batches, shares = self._draw(self._residuals[0], len(losses)), len(self.state.gradients)
        parts, counts = np.empty((len(losses), shares)), np.zeros((2, len(losses)), np.int64)
        (x, targets, scales), done = self._data, self.steps_done
        data = self.parameters.packing.program, x, targets, scales, batches, self.state
        run_all(lambda _: kernels.descend(*data, rate, done, parts, counts), range(shares))
        losses[:] = parts.sum(axis=1)
        self.steps_done += len(losses)

    def _advance_in_python(self, rate: float, losses: Array) -> None:
        """The same for any residuals, whose NumPy code runs between the two sweeps."""
        packing = self.parameters.packing
        losses[:] = 0
        for step in range(len(losses)):
            for residuals in self._residuals:
                is_whole = self._rows(residuals) == len(residuals)
                batch = residuals if is_whole else residuals[self._draw(residuals, 1)[0]]
                outputs = running.evaluate(packing, batch.inputs)
                values = batch.values(outputs)
                pulls = np.repeat(2 / len(batch) * values, outputs.shape[1] // len(batch), axis=1)
                pairs = zip(pulls, batch.slopes(outputs), strict=True)
                seeds = reduce(np.add, (pull[:, None] * slope for pull, slope in pairs))
                pulled = running.pull_back(
                    packing, batch.inputs, seeds, to_weights=True, to_inputs=False
                )
                self.state.gradients[0, : len(pulled[0])] += pulled[0]
                losses[step] += np.vdot(values, values) / len(batch)
            self._update(rate)
