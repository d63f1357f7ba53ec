"""One pool of threads for kernels, which release the GIL.

Numba's own `parallel=True` is avoided: its OpenMP layer kills a forked child, and its work queue
aborts when two threads call it.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAKING = 300_000  # processor cycles of work that outweigh waking a thread
_SPINNING = 50_000  # and handing work to one that is awake
_LEAST_SHARE = 32  # rows; each share also passes over all of the weights


class _State(threading.local):
    is_inside = False


_state = _State()


def thread_count() -> int:
    """The cores this process may use, or NUMBA_NUM_THREADS; 1 inside `run_all`."""
    return 1 if _state.is_inside else numba.config.NUMBA_NUM_THREADS


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, thread_count() - 1), "stratakan")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[object]:
    """Keep BLAS to one thread: a fit's matrices are small, and its parts run side by side."""
    return _libraries().limit(limits=1, user_api="blas")


def run_all(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """[task(item) for item in items], shared between the caller and the pool."""
    if len(items) < 2 or thread_count() < 2:
        return [task(item) for item in items]

    def run(item: Item) -> Result:
        _state.is_inside = True
        try:
            return task(item)
        finally:
            _state.is_inside = False

    futures = [_pool().submit(run, item) for item in items[:0:-1]][::-1]
    try:
        # The pool works from the back; the caller takes from the front whatever has not begun.
        rest = zip(items[1:], futures, strict=True)
        return [run(items[0]), *(run(item) if f.cancel() else f.result() for item, f in rest)]
    finally:
        for future in futures:
            future.cancel()


def split_rows(rows: int, work_per_row: float) -> list[tuple[int, int]]:
    """(begin, end) of one block of rows for each thread that the work is worth."""
    parts = max(1, min(thread_count(), rows, int(rows * work_per_row / _WAKING)))
    return list(pairwise(rows * part // parts for part in range(parts + 1)))


class Team(NamedTuple):
    """The threads that share a kernel's rows: the pool's, or an OpenMP runtime's."""

    threads: int = 0  # by default, the `thread_count`
    openmp: int = 0  # the address of that runtime's GOMP_parallel

    def shares(self, rows: int, work_per_row: float, is_awake: bool = False) -> int:
        """How many of them the work is worth."""
        worth = int(rows * work_per_row) // (_SPINNING if is_awake or self.openmp else _WAKING)
        if worth < 2:
            return 1
        return max(1, min(self.threads or thread_count(), rows // _LEAST_SHARE, worth))

    def run(self, kernel: Callable[..., None], shares: int, *arguments: Any) -> None:
        """Call kernel(openmp, share, shares, *arguments) for each share: see `turns.on_openmp`."""
        if shares == 1:
            kernel(0, 0, 1, *arguments)
        elif self.openmp:
            kernel(self.openmp, 0, shares, *arguments)
        else:
            run_all(lambda share: kernel(0, share, shares, *arguments), range(shares))


POOL = Team()
