"""What the benchmarks of speed share."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter


def least_seconds(call, *arguments):
    """The least of two calls or more: the first may find another library's threads spinning."""
    times = []
    while len(times) < 2 or sum(times) < 0.2:
        start = perf_counter()
        call(*arguments)
        times.append(perf_counter() - start)
    return min(times)


def apart(function, *arguments):
    """Its result from a new process, and that process's peak memory in MB. This needs Linux."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_peak, function, *arguments).result()


def _with_peak(function, *arguments):
    result = function(*arguments)
    # `ru_maxrss` would count the parent's peak too.
    return result, int(
        re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    ) / 1024
