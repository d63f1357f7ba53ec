"""From the user's levels to a `Surrogate`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import narwhals
import numpy as np

from stratakan.arrays import Array
from stratakan.fidelity.fitting import fit_level, given_level, standardisation
from stratakan.fidelity.settings import Explicit, Settings
from stratakan.kernels.threads import serial_blas
from stratakan.network import Network
from stratakan.surrogate.columns import Columns, Table
from stratakan.surrogate.record import Record, Rows
from stratakan.surrogate.sampling import Sample
from stratakan.surrogate.scaling import physical_zeros, unit_box
from stratakan.surrogate.solver import Foreign
from stratakan.surrogate.sources import Block, source_of
from stratakan.surrogate.streaming import on_all_rows, remembered
from stratakan.surrogate.surrogate import Surrogate, with_solver
from stratakan.training import checkpoints
from stratakan.training.adam import Adam

MAX_LEVELS = 32

logger = logging.getLogger("stratakan")


def fit_surrogate(
    X: Any,
    y: Any,
    low: Sequence[Any],
    settings: Settings,
    cheap_settings: Settings,
    seed: int,
    rescale: bool = True,
    checkpoint: checkpoints.Folder = None,
) -> Surrogate:
    """Each of `low`, cheapest first, is an (X, y) pair, a `Surrogate`, a regressor or a function.

    A level sees only the one below it, so those under the last that is not a pair play no part.
    A level with very many rows is fitted to a sample, and then refined on all of them.
    """
    pairs, source = _split(low)
    labels = [f"Cheap level {i}" for i in range(len(low) - len(pairs), len(low))]
    labels.append("Expensive level" if low else "Training data")
    sources = [
        source_of(pair[0], pair[1], at) for pair, at in zip([*pairs, (X, y)], labels, strict=True)
    ]
    _check_sizes(list(map(len, sources)), labels, len(low))
    is_whole = [*[_needs_all_rows(cheap_settings)] * len(pairs), _needs_all_rows(settings)]
    samples = [Sample.of(*each, seed) for each in zip(sources, is_whole, strict=True)]
    tables, targets = [s.block.X for s in samples], [s.block.y for s in samples]

    columns = Columns.learn(tables[-1], tables[:-1])
    settings, cheap_settings = (_resolved(each, columns) for each in (settings, cheap_settings))
    inputs = [columns.encode(table, partial=True) for table in tables]
    wanted, stand_in = (targets[-1].names, len(targets[-1].columns)), inputs[-1][0].copy()
    inputs[:-1] = (_completed(cheap, stand_in) for cheap in inputs[:-1])
    outputs = [_outputs(table, *wanted) for table in targets]
    boxes = np.array([(level.min(axis=0), level.max(axis=0)) for level in inputs])
    _check_overlap(boxes, columns, labels)
    box = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])

    solver = _as_solver(source, X, columns)
    if isinstance(solver, Surrogate):
        box = np.array([np.minimum(box[0], solver.box[0]), np.maximum(box[1], solver.box[1])])
    inputs = [with_solver(solver, columns, level) for level in inputs]

    def read(block: Block) -> tuple[Array, Array]:
        encoded = _completed(columns.encode(block.X, partial=True), stand_in)
        return scaling(with_solver(solver, columns, encoded)), _outputs(block.y, *wanted)

    kept = zip(map(Rows.sample, inputs, outputs), samples, strict=True)
    rows = tuple(replace(r, total=s.total) for r, s in kept)
    with serial_blas(), checkpoints.kept_in(checkpoint):
        scaling, level = _scaling(inputs, outputs, columns.width, rescale)
        zeros = physical_zeros(scaling, box[1])
        settings, cheap_settings = (
            each if isinstance(each, Explicit) else replace(each, zeros=zeros)
            for each in (settings, cheap_settings)
        )
        key = checkpoints.digest(seed, rescale)
        for index, (sample, values) in enumerate(zip(samples, outputs, strict=True)):
            logger.info("Fitting level %d of %d (%d rows)", index + 1, len(inputs), sample.total)
            own, U = settings if index == len(pairs) else cheap_settings, scaling(inputs[index])
            is_next_to_top = index == len(pairs) - 1 and not sample.is_partial
            shared = rows[-1].found_in(inputs[index]) if is_next_to_top else []
            key = checkpoints.digest(key, own, U, values, sample.checksum, shared)
            fit = partial(fit_level, own, U, values, columns.width, level, seed, rescale, shared)
            level = remembered(fit, key)
            if sample.is_partial:
                level = on_all_rows(level, sample, read, not isinstance(own, Explicit), key)
    assert level
    count, is_flat = outputs[-1].shape[1], _is_flat(y)
    names = targets[-1].names or (("y",) if count == 1 else tuple(f"y{i}" for i in range(count)))
    record = Record(rows, settings, cheap_settings, seed, rescale)
    return Surrogate(columns, names, is_flat, box, scaling, level, solver, record)


def _needs_all_rows(settings: Settings) -> bool:
    """Whether they ask for training that a sample and a plain refinement would not honour."""
    return isinstance(settings, Explicit) and bool(
        isinstance(settings.optimizer, Adam)
        or settings.alpha_penalty + settings.edge_penalty + settings.dimension_penalty
    )


def _is_frame(data: Any) -> bool:
    return hasattr(type(data), "columns") and getattr(data, "ndim", 2) == 2


def _is_flat(y: Any) -> bool:
    return not _is_frame(y) and (y if hasattr(y, "ndim") else np.asarray(y)).ndim == 1


def _is_solver(level: Any) -> bool:
    return callable(level) or hasattr(level, "predict")


def _split(low: Sequence[Any]) -> tuple[Sequence[Any], Any]:
    """The pairs after the last level that is not one, and that level."""
    if len(low) >= MAX_LEVELS:
        raise ValueError(
            f"There are {len(low) + 1} levels and the limit is {MAX_LEVELS}. Pool some."
        )
    for level in low:
        if not (_is_solver(level) or (isinstance(level, tuple | list) and len(level) == 2)):
            raise ValueError(
                "low lists the cheap levels, each an (X, y) pair, a fitted regressor or a "
                f"function, as in low=[(X_low, y_low)]. One of them is a {type(level).__name__}."
            )
    last = max((i for i, level in enumerate(low) if _is_solver(level)), default=-1)
    return low[last + 1 :], low[last] if last >= 0 else None


def _check_sizes(sizes: list[int], labels: list[str], cheap_levels: int) -> None:
    for size, label in zip(sizes, labels, strict=True):
        if size < 2:
            raise ValueError(f"{label}, X has {size} sample(s) and needs at least 2 rows.")
    if sizes[-1] <= cheap_levels:
        raise ValueError(
            f"With {cheap_levels} cheap levels the expensive one needs at least {cheap_levels + 1} "
            "rows. (Cross-validation splits a `low` that has as many levels as X has rows.)"
        )


def _completed(encoded: Array, stand_in: Array) -> Array:
    """A column that a level lacks becomes a constant, which it does not read."""
    lacking = np.isnan(encoded[0])
    return np.where(lacking, stand_in, encoded) if lacking.any() else encoded


def _outputs(table: Table, names: tuple[str, ...] | None, wanted: int) -> Array:
    """A level's outputs, in the expensive level's order. A single one may serve them all."""
    y = table.matrix()
    if table.names and names and set(table.names) >= set(names):
        return y[:, [table.names.index(name) for name in names]]
    if y.shape[1] not in (1, wanted):
        raise ValueError(
            f"{table.label} has {y.shape[1]} outputs; the expensive level has {wanted}."
        )
    return y


def _check_overlap(boxes: Array, columns: Columns, labels: list[str]) -> None:
    least, greatest = boxes[-1]
    for (low, high), label in zip(boxes[:-1], labels, strict=False):
        apart = (low < high) & ((high < least) | (greatest < low))
        for i in np.flatnonzero(apart[columns.starts[:-1]] & columns.is_number)[:1]:
            at = columns.starts[i]
            raise ValueError(
                f"{label} does not overlap the expensive level: {columns.names[i]!r} runs from "
                f"{low[at]:.4g} to {high[at]:.4g} there and from {least[at]:.4g} to "
                f"{greatest[at]:.4g} here. Use the same units at every level (a Pipeline scales X "
                "but not `low`)."
            )


def _as_solver(source: Any, X: Any, columns: Columns) -> Surrogate | Foreign | None:
    """One of our own models on the same inputs becomes part of the new one; the rest is foreign."""
    if source is None:
        return None
    own = getattr(source, "surrogate_", source)
    is_whole = isinstance(own, Surrogate) and not isinstance(own.solver, Foreign)
    if is_whole and own.columns.categories == columns.categories:
        by_position = not (own.columns.by_name and columns.by_name)
        if by_position or own.columns.names == columns.names:
            return own
    library = narwhals.from_native(X).implementation.value if _is_frame(X) else ""
    return Foreign("pandas" if library == "dask" else library, source)


def _scaling(
    inputs: list[Array], outputs: list[Array], width: int, rescale: bool
) -> tuple[Network, Any]:
    """The scaling of the inputs and of the solver's values after them, and the solver's level."""
    count, fullest = inputs[0].shape[1], np.argsort([-len(X) for X in inputs], kind="stable")
    offsets, scales, scaling = np.zeros(count - width), np.ones(count - width), Network.of(count)
    if rescale:
        boxed = unit_box([inputs[i][:, :width] for i in fullest], outputs[fullest[0]])
        scaling = Network(count, (), tuple(range(width))).then(boxed)
    if count == width:
        return scaling, None
    if rescale:
        offsets, scales = standardisation(inputs[0][:, width:])
        divisors = np.where(scales, scales, 1)
        values = Network(count, (), tuple(range(width, count)))
        scaling = Network.join(
            scaling, values.then(Network.scaling(1 / divisors, -offsets / divisors))
        )
    return scaling, given_level(count, offsets, scales)


def _resolved(settings: Settings, columns: Columns) -> Settings:
    """Turn the inputs chosen for each block, by name or position, into encoded columns."""

    def encoded(chosen: Sequence[Any] | None) -> tuple[int, ...] | None:
        result: list[int] = []
        for one in chosen or ():
            i = columns.names.index(one) if one in columns.names else one
            if i not in range(len(columns.names)):
                raise ValueError(f"A block cannot read {one!r}: the inputs are {columns.names}.")
            result += range(*columns.starts[i : i + 2])
        return None if chosen is None else tuple(result)

    if not isinstance(settings, Explicit):
        return settings
    linear, nonlinear = encoded(settings.linear_inputs), encoded(settings.nonlinear_inputs)
    return replace(settings, linear_inputs=linear, nonlinear_inputs=nonlinear)
