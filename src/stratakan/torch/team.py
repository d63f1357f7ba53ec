"""Running the kernels on PyTorch's own threads.

Those spin for some milliseconds after each of its operations, so a second pool would get only a
share of their cores.
"""

import ctypes
import os

import torch

from stratakan.kernels.threads import Team

_PROCESS = os.getpid()
_PARALLEL = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
_ENTRY = ctypes.cast(_PARALLEL, ctypes.c_void_p).value if _PARALLEL else 0


def torch_team() -> Team:
    """As many threads as PyTorch uses, and the very same unless a fork has left them behind."""
    return Team(torch.get_num_threads(), _ENTRY if _ENTRY and os.getpid() == _PROCESS else 0)
