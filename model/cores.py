"""Spread work over this computer's cores. It needs no Numba, so helper processes can be started early."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parts(items: list[Item], size: int) -> list[list[Item]]:
    """In order, with `size` in each but the last."""
    return [items[first : first + size] for first in range(0, len(items), size)]


def map_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int | None) -> list[Result]:
    """`work` on each item, in order, on up to `threads` threads (None: one per core)."""
    workers = min(threads or available_cores(), len(items))
    if workers <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(work, items))
