"""Adam with Nesterov momentum, and a least-squares training loop around it."""

import math
from typing import NamedTuple

import numpy as np

from stratakan.arrays import Array
from stratakan.bases import MAX_CONTRACTION
from stratakan.kernels.compiler import kernel
from stratakan.kernels.lanes import add_to, item, lane_count, load, splat, sqrt, store
from stratakan.kernels.passes import add_misfit_gradient
from stratakan.kernels.program import Program, new_tile
from stratakan.kernels.shuffles import total
from stratakan.kernels.turns import count_up, share_of, wait_for

PLAIN = -1  # in place of a run's gains: its weights are the variables
SQUASHED = -2  # or MAX_CONTRACTION · tanh(variable)
RUN = np.dtype([("begin", np.int64), ("end", np.int64), ("width", np.int64), ("gains", np.int64)])
PENALTY = np.dtype(
    [("begin", np.int64), ("end", np.int64), ("weight", np.float64), ("power", np.float64)]
)
_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.999, 1e-8
_TINY = 1e-30  # keeps the moments of unused weights from decaying into slow subnormal numbers


class AdamState(NamedTuple):
    """Adam moves *variables*: one for each weight, then the gains. A weight is variable × gain."""

    variables: Array
    paces: Array  # a variable's step is this times Adam's; 0 fixes it
    runs: Array  # of trainable weights, [function, width], and where their gains lie
    mean: Array
    square: Array
    slopes: Array  # working memory, zero between steps
    gradients: Array  # [share, weight]: the loss's gradient in parts, zero between steps
    penalties: Array
    clip: float  # the largest gradient norm


@kernel
def penalty_residual(values: Array, weight: float, power: float) -> tuple[float, float]:
    """A residual on s = Σ |values|, and its derivative by s.

    Its square is weight · s^power or, if `power` is 0, weight · (box dimension − 1)².
    """
    s = 0.0
    for value in values:
        s += abs(value)
    if power > 0:
        residual = math.sqrt(weight * s**power)
        return residual, power / 2 * residual / max(s, _TINY)
    if s <= 1:
        return 0.0, 0.0
    scale = math.sqrt(weight) / math.log(len(values))
    return scale * math.log(s), scale / s


@kernel
def update(weights: Array, state: AdamState, rate: float, step: int) -> None:
    """Take step number `step` (from 1) along the state's gradients, and refresh the weights."""
    variables, slopes, gradients = state.variables, state.slopes, state.gradients
    lanes, zero = lane_count(weights), splat(weights, 0)
    for penalty in state.penalties:
        values = weights[penalty.begin : penalty.end]
        residual, slope = penalty_residual(values, penalty.weight, penalty.power)
        for i in range(len(values)):
            gradients[0, penalty.begin + i] += 2 * residual * slope * np.sign(values[i])

    for gradient in gradients:
        for at in range(0, len(gradient), lanes):
            add_to(slopes, at, load(gradient, at))
            store(gradient, at, zero)
    for run in state.runs:
        if run.gains == SQUASHED:
            for i in range(run.begin, run.end):
                slopes[i] *= MAX_CONTRACTION - weights[i] ** 2 / MAX_CONTRACTION
        elif run.gains != PLAIN:
            gains = run.gains
            for first in range(run.begin, run.end, run.width):
                for j in range(run.width):
                    slope = item(slopes, first + j)
                    store(slopes, first + j, slope * item(variables, gains + j))
                    add_to(slopes, gains + j, slope * item(variables, first + j))

    scale = 1.0
    if state.clip < math.inf:
        squares = zero
        for at in range(0, len(variables), lanes):
            paced = load(slopes, at) * load(state.paces, at)
            squares += paced * paced
        scale = min(1.0, state.clip / (math.sqrt(total(squares)) + _EPSILON))

    ahead = rate * _MOMENTUM / (1 - _MOMENTUM ** (step + 1.0))
    now = rate * (1 - _MOMENTUM) / (1 - _MOMENTUM ** float(step))
    unbias = 1 / (1 - _MEMORY ** float(step))
    for at in range(0, len(variables), lanes):
        pace = load(state.paces, at)
        paced = load(slopes, at) * pace * scale
        mean = _MOMENTUM * load(state.mean, at) + (1 - _MOMENTUM) * paced + _TINY
        square = _MEMORY * load(state.square, at) + (1 - _MEMORY) * paced * paced + _TINY
        add_to(
            variables, at, -pace * (ahead * mean + now * paced) / (sqrt(square * unbias) + _EPSILON)
        )
        store(state.mean, at, mean)
        store(state.square, at, square)
        store(slopes, at, zero)

    for penalty in state.penalties:
        if penalty.power > 0:  # α mixes as its absolute value
            variables[penalty.begin] = abs(variables[penalty.begin])
    for run in state.runs:
        gains = run.gains
        if gains < 0:
            for i in range(run.begin, run.end):
                value = variables[i]
                weights[i] = value if gains == PLAIN else MAX_CONTRACTION * math.tanh(value)
        else:
            for first in range(run.begin, run.end, run.width):
                for j in range(run.width):
                    store(
                        weights, first + j, item(variables, first + j) * item(variables, gains + j)
                    )


@kernel
def descend(
    program: Program,
    x: Array,
    targets: Array,
    scales: Array,
    batches: Array,
    state: AdamState,
    rate: float,
    done: int,
    losses: Array,
    counts: Array,
) -> None:
    """Fill losses[step, share of its batch], going round the rows of `batches`.

    Any number of threads may call this at once, with the same zeros as counts[taken or finished,
    step]. None waits for another to arrive: each takes whatever shares are left, and the last to
    finish one updates the weights.
    """
    shares, rows = losses.shape[1], batches.shape[1]
    tile = new_tile(program, 1, -(-rows // shares), np.empty((0, 2), np.int64))
    taken, finished = counts[0], counts[1]
    for step in range(len(losses)):
        share = count_up(taken, step, 1)
        while share < shares:
            begin, end = share_of(rows, share, shares)
            batch, gradient = batches[step % len(batches), begin:end], state.gradients[share]
            losses[step, share] = add_misfit_gradient(
                program, tile, x, targets, scales, batch, gradient
            )
            if count_up(finished, step, 1) == shares - 1:
                update(program.weights, state, rate, done + step + 1)
                count_up(finished, step, 1)
            share = count_up(taken, step, 1)
        wait_for(finished, step, shares + 1)
