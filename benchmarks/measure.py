"""Running a piece of work in a new process, so that its time and memory are its own."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import Any


def in_new_process[T](work: Callable[..., T], *args: Any) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *args).result()


def timed[T](work: Callable[..., T], *args: Any, **options: Any) -> tuple[T, float]:
    """The result, and the seconds on the clock."""
    start = perf_counter()
    return work(*args, **options), perf_counter() - start


def peak_gb() -> float:
    """The most memory that this process has held, on Linux. `getrusage` counts its parent's too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20
