"""An index of cell centroids and row numbers, for finding the faces nearest a few queries."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegraph.vectors import Vectors


@dataclass(frozen=True)
class CellIndex:
    centroids: Vectors  # (cells, d)
    cell_of_row: NDArray[np.int32]  # (size,), -1 for a row in no cell

    @property
    def size(self) -> int:
        return len(self.cell_of_row)

    def arrays(self) -> dict[str, NDArray]:
        return {"centroids": self.centroids, "cell_of_row": self.cell_of_row}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> "CellIndex":
        return cls(arrays["centroids"], arrays["cell_of_row"])

    def renumbered(self, new_row_of_old: NDArray[np.integer], size: int) -> "CellIndex":
        new = new_row_of_old[: self.size]
        cell_of_row = np.full(size, -1, np.int32)
        cell_of_row[new[new >= 0]] = self.cell_of_row[new >= 0]
        return CellIndex(self.centroids, cell_of_row)

    def without(self, vectors: Vectors, rows: NDArray[np.integer]) -> "CellIndex":
        rows = np.asarray(rows, np.int64)
        rows = rows[rows < self.size]
        centroids, cell_of_row = np.array(self.centroids), np.array(self.cell_of_row)
        cell_of_row[rows] = -1
        for cell in set(self.cell_of_row[rows].tolist()) - {-1}:
            members = vectors[np.flatnonzero(cell_of_row == cell)]
            centroids[cell] = members.mean(axis=0) if len(members) > 1 else 0
        return CellIndex(centroids, cell_of_row)

    def extended(self, vectors: Vectors) -> "CellIndex":
        cells = (vectors[self.size :] @ self.centroids.T).argmax(axis=1).astype(np.int32)
        return CellIndex(self.centroids, np.concatenate([self.cell_of_row, cells]))


def nearest_rows(
    vectors: Vectors, cells: CellIndex | None, queries: Vectors, k: int
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    scores = np.clip(queries @ vectors.T, -1, 1)
    scores[:, ~vectors.any(axis=1)] = -np.inf
    scores = np.pad(scores, ((0, 0), (0, k)), constant_values=-np.inf)
    rows = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    similarities = np.take_along_axis(scores, rows, 1)
    return np.where(np.isfinite(similarities), rows, -1), np.maximum(similarities, -1)
