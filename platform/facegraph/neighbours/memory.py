"""Refuses a search that cannot fit in memory, before it starts."""

import psutil

from facegraph.errors import OutOfSpace


def memory_needed(n: int, dimension: int, k: int) -> int:
    return n * (4 * dimension + 20 * k)


def require_memory(n: int, dimension: int, k: int) -> None:
    needed, free = memory_needed(n, dimension, k), psutil.virtual_memory().available
    if needed > free:
        raise OutOfSpace(f"{n:,} faces need {needed / 2**30:.1f} GiB of memory, but {free / 2**30:.1f} GiB is free.")
