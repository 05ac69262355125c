"""The neighbour lists that every method starts from."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from facegraph.neighbours.cells import CellIndex
from facegraph.vectors import Vectors


@dataclass(frozen=True)
class FaceGraph:
    """n faces and each one's k nearest others, nearest first.

    k is at most n - 1, so a list has no padding, and it never holds the face itself. Any array may be a read-only
    memory map.
    """

    vectors: Vectors  # (n, d), unit rows
    neighbours: NDArray[np.int32]  # (n, k)
    similarities: NDArray[np.float32]  # (n, k), cosine
    recall: float = 1.0  # the share found of the true neighbours that are closer than strangers get, on a sample
    cells: CellIndex | None = None  # the index that an approximate search built
    plain_recall: float = 1.0  # the share found of all k true neighbours, strangers included

    @property
    def n(self) -> int:
        return len(self.neighbours)

    @property
    def k(self) -> int:
        return int(self.neighbours.shape[1])

    def nearest(self, k: int) -> "FaceGraph":
        """The same graph with each list cut to its first k."""
        return replace(self, neighbours=self.neighbours[:, :k], similarities=self.similarities[:, :k])
