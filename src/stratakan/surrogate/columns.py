"""From users' arrays and dataframes to a matrix of numbers, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals
import numpy as np

from stratakan.arrays import Array
from stratakan.saved import saved

MAX_INPUTS = 4096
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Table:
    """Columns as they were given. `label` says whose they are in messages."""

    label: str
    names: tuple[str, ...] | None
    columns: Sequence[Array] | Array

    @classmethod
    def of(cls, data: Any, label: str) -> "Table":
        """From an array, a dataframe, a series, or a mapping of names to columns."""
        if isinstance(data, Mapping):
            return cls(label, tuple(data), [np.atleast_1d(column) for column in data.values()])
        if hasattr(data, "columns"):
            frame = narwhals.from_native(data, eager_only=True)
            named = all(isinstance(name, str) for name in frame.columns)
            columns = [column.to_numpy() for column in frame.iter_columns()]
            return cls(label, tuple(frame.columns) if named else None, columns)
        array, name = np.asarray(data), getattr(data, "name", None)
        if array.ndim not in (1, 2):
            raise ValueError(f"{label}: expected rows and columns, not shape {array.shape}.")
        names = (name,) if name and isinstance(name, str) else None
        return cls(label, names, array.T if array.ndim == 2 else array[None])

    def __len__(self) -> int:
        return len(self.columns[0]) if len(self.columns) else 0

    def numbers(self, column: int) -> Array:
        try:
            values = _as_numbers(self.columns[column])
        except ValueError:
            row = next(
                r for r, cell in enumerate(self.columns[column]) if _is_text(np.array([cell]))
            )
            raise self.fault(
                row, column, f"{str(self.columns[column][row])!r} is not a number"
            ) from None
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            raise self.fault(row, column, "NaN" if np.isnan(values[row]) else "infinity")
        return values

    def matrix(self) -> Array:
        """All columns, which must hold finite numbers."""
        given = self.columns
        if (
            isinstance(given, np.ndarray)
            and given.dtype.kind in "fiub"
            and np.count_nonzero(np.isfinite(given)) == given.size  # quicker than `all` on one row
        ):
            return np.ascontiguousarray(given.T, float)
        return np.column_stack([self.numbers(column) for column in range(len(given))])

    def fault(self, row: int, column: int, what: str) -> ValueError:
        name = repr(self.names[column]) if self.names else column
        return ValueError(f"{self.label}, row {row}, column {name}: {what}. Correct or drop it.")


def _as_numbers(column: Array) -> Array:
    if column.dtype.kind in "cmM":
        raise TypeError(f"Columns of {column.dtype} are not supported: convert them to numbers.")
    return np.asarray(column, float)


def _is_text(column: Array) -> bool:
    try:
        _as_numbers(column)
    except ValueError:
        return True
    return False


def _is_mostly_text(column: Array) -> bool:
    """A stray word among numbers is a fault in them, not a reason to make them categories."""
    if not _is_text(column):
        return False
    cells = np.unique(column.astype(str))[:, None]
    return 2 * sum(map(_is_text, cells)) >= len(cells)


@saved
@dataclass(frozen=True, eq=False)
class Columns:
    """A model's inputs. Encoded, a number is one column and a text input one for each category."""

    names: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]  # empty for a number
    by_name: bool  # whether the names are the user's own

    @classmethod
    def learn(cls, expensive: Table, cheap: Sequence[Table]) -> "Columns":
        """The inputs of the expensive level, with the categories of all levels."""
        count = len(expensive.columns)
        names = expensive.names or tuple(f"x{i}" for i in range(count))
        untyped = cls(names, ((),) * count, expensive.names is not None)
        found: list[set[str]] = [set() for _ in names]
        is_text = [c.dtype.kind in "OUST" and _is_mostly_text(c) for c in expensive.columns]
        for table in (expensive, *cheap):
            if extra := [n for n in table.names or () if untyped.by_name and n not in names]:
                raise ValueError(
                    f"{table.label} has the column {extra[0]!r}, which the expensive level lacks. "
                    "Add it there or drop it here."
                )
            for i, column in enumerate(untyped._match(table, partial=True)):
                if column is not None and is_text[i]:
                    found[i] |= set(_labels(table, column))
        for name, labels in zip(names, found, strict=True):
            if len(labels) > MAX_CATEGORIES:
                raise ValueError(
                    f"The text column {name!r} has {len(labels)} different values and the limit is "
                    f"{MAX_CATEGORIES}. If it labels runs, leave it out."
                )
        columns = cls(names, tuple(tuple(sorted(f)) for f in found), untyped.by_name)
        if columns.width > MAX_INPUTS:
            raise ValueError(
                f"There are {columns.width} inputs and the limit is {MAX_INPUTS}. Drop some."
            )
        return columns

    @cached_property
    def starts(self) -> Array:
        """Each input's first encoded column, then their number."""
        return np.cumsum([0, *(len(labels) or 1 for labels in self.categories)])

    @cached_property
    def width(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def is_number(self) -> Array:
        return np.array([not labels for labels in self.categories])

    @cached_property
    def has_text(self) -> bool:
        return any(self.categories)

    def _match(self, table: Table, partial: bool) -> Sequence[int | None]:
        """The table's column for each input: by name if both have names, otherwise by position."""
        if self.by_name and table.names:
            places = {name: i for i, name in enumerate(table.names)}
            if not partial and (missing := [name for name in self.names if name not in places]):
                raise ValueError(f"{table.label} lacks the input {', '.join(map(repr, missing))}.")
            return [places.get(name) for name in self.names]
        if len(table.columns) != len(self.names):
            raise ValueError(
                f"{table.label} has {len(table.columns)} features, but the model is expecting "
                f"{len(self.names)} features as input."
            )
        return range(len(self.names))

    def encode(self, table: Table, partial: bool = False) -> Array:
        """[row, encoded column]. If `partial`, inputs that the table lacks are NaN."""
        places = self._match(table, partial)
        if isinstance(places, range) and not self.has_text:
            return table.matrix()
        encoded = np.full((len(table), self.width), np.nan)
        for column, start, categories in zip(places, self.starts, self.categories, strict=False):
            if column is not None and not categories:
                encoded[:, start] = table.numbers(column)
            elif column is not None:
                labels = _labels(table, column)
                for row in np.flatnonzero(~np.isin(labels, categories))[:1]:
                    unseen = f"the category {str(labels[row])!r} is not one of {categories}"
                    raise table.fault(row, column, unseen)
                encoded[:, start : start + len(categories)] = labels[:, None] == np.array(
                    categories
                )
        return encoded

    def decode(self, encoded: Array) -> dict[str, Array]:
        return {
            name: np.array(labels)[encoded[:, start : start + len(labels)].argmax(axis=1)]
            if labels
            else encoded[:, start]
            for name, start, labels in zip(self.names, self.starts, self.categories, strict=False)
        }


def _labels(table: Table, column: int) -> Array:
    for row, cell in enumerate(table.columns[column]):
        if not isinstance(cell, str):
            raise table.fault(row, column, f"{cell} in a column of text")
    return np.asarray(table.columns[column], str)
