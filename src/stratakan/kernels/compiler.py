"""How kernels are compiled and cached."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:12]
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """An entry point from Python: it releases the GIL and is cached on disk.

    Numba's cache misses a change to a callee in another file, so the cached name carries a hash
    of every kernel source.
    """
    function.__qualname__ += f"_{_VERSION}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """A function that only kernels call. It counts no references, so it cannot allocate."""
    return cast(Function, register_jitable(**_INNER)(function))


def inline(function: Function) -> Function:
    """A helper that is copied into its callers: a call passes each field of each array."""
    return cast(Function, register_jitable(forceinline=True, **_INNER)(function))


class _Announcer(event.Listener):
    """Explains the pause, once, when a kernel is not in the cache."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__qualname__.endswith(_VERSION):
            self.announced = True
            logging.getLogger("stratakan").warning(
                "Compiling kernels for this machine. It takes some seconds and is cached."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
