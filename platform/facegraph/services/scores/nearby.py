"""Finds a collection's vault rows nearest some vectors. The caller confirms each hit in the graph."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facegraph.neighbours import CellIndex, nearest_rows
from facegraph.services.core import Deps
from facegraph.store import Collection
from facegraph.store.vault import Folder
from facegraph.vectors import Vectors


def nearby_rows(
    deps: Deps, collection: Collection, queries: Vectors, k: int, least: float = -np.inf
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """For each unit query its k nearest rows and their cosines, nearest first, padded with -1."""
    folder = deps.folder(collection)
    return nearest_rows(folder.vectors(collection.rows), load_index(folder, collection.index), queries, k, least=least)


def load_index(folder: Folder, name: str | None) -> CellIndex | None:
    return _index(folder.path, name) if name else None


@lru_cache(maxsize=256)
def _index(path: Path, name: str) -> CellIndex | None:
    arrays = Folder(path, 0).load(name)
    return CellIndex.from_arrays(arrays) if arrays else None
