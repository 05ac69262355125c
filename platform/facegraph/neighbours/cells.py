"""An index of cell centroids and row numbers over the vectors. It holds no face's vector."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegraph.vectors import Arrays, Vectors

Rows = NDArray[np.int32]

_CHUNK = 2048
# The mean of unit vectors is this long only if they are all but the same, and it would then give that vector away.
_TELLING_LENGTH = 1 - 1e-4


def group_by_cell(cell_of: Rows, cells: int) -> tuple[Rows, NDArray[np.int64]]:
    """The positions that hold a cell other than -1, sorted by cell, and where each cell's positions start."""
    # numpy sorts 16-bit keys by radix, several times faster.
    order = np.argsort(cell_of.astype(np.int16) if cells < 2**15 else cell_of, kind="stable").astype(np.int32)
    ends = np.bincount(cell_of + 1, minlength=cells + 1).cumsum()
    return order[ends[0] :], ends - ends[0]


@dataclass(frozen=True)
class CellIndex:
    centroids: Vectors  # (cells, d); unit rows, or zero for a last cell whose faces are all the same
    rows: Rows  # the members of cell c are rows[starts[c] : starts[c + 1]], in rising order
    starts: NDArray[np.int64]  # (cells + 1,)
    size: int  # rows from here on are not folded in yet

    @classmethod
    def build(cls, vectors: Vectors, cell_of_row: Rows) -> "CellIndex":
        cells = int(cell_of_row.max()) + 1
        index = cls._of(np.zeros((cells, vectors.shape[1]), np.float32), cell_of_row)
        return index._recentred(vectors, np.arange(cells))

    def arrays(self) -> Arrays:
        return {"centroids": self.centroids, "rows": self.rows, "starts": self.starts, "size": np.array([self.size])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[np.generic]]) -> "CellIndex":
        """Memory maps stay on disk."""
        centroids, rows = np.asarray(arrays["centroids"], np.float32), np.asarray(arrays["rows"], np.int32)
        return cls(centroids, rows, np.asarray(arrays["starts"], np.int64), arrays["size"].item())

    def members(self, cell: int) -> Rows:
        return self.rows[self.starts[cell] : self.starts[cell + 1]]

    def cell_of_row(self) -> Rows:
        """-1 for a row in no cell."""
        cell_of_row = np.full(self.size, -1, np.int32)
        cell_of_row[self.rows] = np.repeat(np.arange(len(self.centroids), dtype=np.int32), np.diff(self.starts))
        return cell_of_row

    def renumbered(self, new_row_of_old: NDArray[np.integer], size: int) -> "CellIndex":
        """The same cells over other row numbers. A row that maps to -1, to nothing, or to `size` or more is dropped."""
        new_rows = np.asarray(new_row_of_old)[: self.size]
        kept = np.flatnonzero((new_rows >= 0) & (new_rows < size))
        cell_of_row = np.full(size, -1, np.int32)
        cell_of_row[new_rows[kept]] = self.cell_of_row()[kept]
        return self._of(self.centroids, cell_of_row)

    def without(self, vectors: Vectors, rows: NDArray[np.integer]) -> "CellIndex":
        """Drop erased rows, whether or not they are zeroed yet, and leave no trace of them in a centroid."""
        rows = np.asarray(rows, np.int64)
        rows = rows[(rows >= 0) & (rows < self.size)]
        cell_of_row = self.cell_of_row()
        touched = np.setdiff1d(cell_of_row[rows], [-1])
        cell_of_row[rows] = -1
        return self._of(self.centroids, cell_of_row)._recentred(vectors, touched)

    def extended(self, vectors: Vectors) -> "CellIndex":
        """Fold in the rows from `size` on, erased ones aside. The centroids stay."""
        return self._with(vectors, np.arange(self.size, len(vectors)), max(self.size, len(vectors)))

    def covering(self, vectors: Vectors) -> "CellIndex":
        """The index of just these vectors: also folds in the rows below `size` that are in no cell."""
        index = self.renumbered(np.arange(self.size), len(vectors))
        return index._with(vectors, np.flatnonzero(index.cell_of_row() < 0), len(vectors))

    @classmethod
    def _of(cls, centroids: Vectors, cell_of_row: Rows) -> "CellIndex":
        return cls(centroids, *group_by_cell(cell_of_row, len(centroids)), len(cell_of_row))

    def _with(self, vectors: Vectors, rows: NDArray[np.integer], size: int) -> "CellIndex":
        cell_of_row = np.pad(self.cell_of_row(), (0, size - self.size), constant_values=-1)
        for start in range(0, len(rows), _CHUNK):
            chunk = vectors[rows[start : start + _CHUNK]]
            nearest = (chunk @ self.centroids.T).argmax(axis=1)
            cell_of_row[rows[start : start + _CHUNK]] = np.where(chunk.any(axis=1), nearest, -1)
        return self._of(self.centroids, cell_of_row)

    def _recentred(self, vectors: Vectors, cells: NDArray[np.integer]) -> "CellIndex":
        """Make the centroids of `cells` from their present members alone.

        A cell with one face, or with copies of one, would have that face as its centroid. It is dissolved, and its
        members go to the nearest other cell without moving that cell's centroid.
        """
        centroids = np.array(self.centroids)
        for cell in cells.tolist():
            centroids[cell] = _centroid(np.asarray(vectors), self.members(cell))
        kept = centroids.any(axis=1)
        if not kept.any():
            return self._of(centroids[:1], np.minimum(self.cell_of_row(), 0))
        new_cell = np.append(np.where(kept, kept.cumsum() - 1, -1), -1).astype(np.int32)
        cell_of_row = self.cell_of_row()
        homeless = np.flatnonzero((cell_of_row >= 0) & (new_cell[cell_of_row] < 0))
        return self._of(centroids[kept], new_cell[cell_of_row])._with(vectors, homeless, self.size)


def _centroid(vectors: Vectors, members: Rows) -> NDArray[np.floating]:
    """The members' mean direction, or zero where that would give a face away."""
    total, present = np.zeros(vectors.shape[1]), 0.0
    for start in range(0, len(members), _CHUNK):
        chunk = vectors.take(members[start : start + _CHUNK], axis=0)
        total += chunk.sum(axis=0)
        present += np.count_nonzero(np.vecdot(chunk, chunk))  # a row zeroed by another erasure is no company
    length = np.linalg.norm(total)
    return total / length if 0 < length < _TELLING_LENGTH * present else np.zeros_like(total)
