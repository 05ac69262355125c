"""Refuses a job that cannot fit in memory, before it starts."""

import mmap
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from facegraph.errors import OutOfSpace

# A container sees its own control group here. psutil reports the host's memory, whatever the container's limit.
CONTROL_GROUP = Path("/sys/fs/cgroup")

# 8 for the lists, and the rest for a method's copies of the edges.
_BYTES_AN_ENTRY = 40
_BYTES_A_FACE = 200
# In parts: what a part holds for each of its faces beyond its lists, and the coordinator for each of all faces.
_BYTES_A_FACE_OF_A_PART = 2000
_BYTES_A_COORDINATED_FACE = 300


def memory_needed(n: int, dimension: int, k: int, *, with_vectors: bool = True, part_faces: int | None = None) -> int:
    """Bytes to search and cluster n faces. Vectors that are loaded already, or memory-mapped, need not be counted.

    Give `part_faces` only for work that is done in parts.
    """
    if part_faces and n > part_faces:
        part = memory_needed(part_faces, dimension, k) + part_faces * _BYTES_A_FACE_OF_A_PART
        return part + n * _BYTES_A_COORDINATED_FACE
    searching = 2 * dimension + 16 * k  # a projection has at most half the width
    return n * (4 * dimension * with_vectors + max(searching, _BYTES_AN_ENTRY * k) + _BYTES_A_FACE)


def require_memory(n: int, dimension: int, k: int, *, with_vectors: bool = True, part_faces: int | None = None) -> None:
    needed, free = memory_needed(n, dimension, k, with_vectors=with_vectors, part_faces=part_faces), free_memory()
    if needed > free:
        raise OutOfSpace(
            f"{n:,} faces with {k:,} neighbours each need {_size(needed)} of memory, but {_size(free)} is free. "
            "Free some, use a larger machine, choose a smaller k, or choose a method that runs in parts, such as auto, "
            "and a smaller FACEGRAPH_SHARD_FACES.",
            needed_bytes=needed,
            free_bytes=free,
        )


def free_memory() -> int:
    free, limit_file = int(psutil.virtual_memory().available), CONTROL_GROUP / "memory.max"
    if not limit_file.exists() or (limit := limit_file.read_text().strip()) == "max":
        return free
    # Cached files give way when memory is wanted, so only the anonymous part is taken.
    usage = dict(line.split() for line in (CONTROL_GROUP / "memory.stat").read_text().splitlines())
    return max(min(free, int(limit) - int(usage["anon"])), 0)


def release_pages(array: NDArray[np.generic]) -> None:
    """Stop a read-only memory map from counting as this process's memory. It can still be read."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    # On a writable private map, this would throw the changes away.
    if isinstance(owner, mmap.mmap) and memoryview(owner).readonly and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


def _size(count: int) -> str:
    return f"{count / 2**30:,.1f} GiB" if count >= 2**30 else f"{count / 2**20:,.0f} MiB"
