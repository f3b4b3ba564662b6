"""Running a piece of work in a new process, so that its time and memory are its own."""

import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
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
    """The most memory that this process has held, on Linux."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
