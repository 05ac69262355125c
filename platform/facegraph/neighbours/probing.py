"""Compares blocks of faces with the members of their nearest cells, one matrix product per cell."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraph.neighbours import kernels
from facegraph.neighbours.cells import group_by_cell
from facegraph.neighbours.kernels import Keys, Rows, Scores
from facegraph.vectors import Vectors

Watcher = Callable[[Rows, Rows, Scores], None]
"""Shown every product: the faces, the members, and their (faces, members) scores."""

# No product is larger than this, so a crowded cell costs time but no memory.
_TILE_FACES = 512
_TILE_MEMBERS = 1024
_MAX_PROBES_HELD = 1 << 21


@dataclass(frozen=True)
class Effort:
    """How many of its nearest cells a face is compared with."""

    near: int  # when its list is already full of matches
    far: int  # when it is not

    def doubled(self) -> "Effort":
        return Effort(2 * self.near, 2 * self.far)


def as_searchable(vectors: Vectors) -> Vectors:
    """A read-only float32 view, so that numba compiles each kernel once for arrays and memory maps alike."""
    view = np.ascontiguousarray(vectors, np.float32).view()
    view.flags.writeable = False
    return view


def nearest_cells(points: Vectors, centroids: Vectors, count: int) -> Rows:
    """For each point, the `count` cells with the nearest centroids, nearest first."""
    heaps = kernels.empty_heaps(len(points), min(count, len(centroids)))
    cells, slots = np.arange(len(centroids), dtype=np.int32), np.arange(len(points), dtype=np.int32)
    nobody = np.full(len(points), -1, np.int32)
    for start in range(0, len(points), _TILE_FACES):
        tile = slice(start, start + _TILE_FACES)
        kernels.keep_best(points[tile] @ centroids.T, cells, slots[tile], nobody, heaps)
    return kernels.unpack(np.sort(heaps)[:, ::-1])[0]


@dataclass(frozen=True)
class Prober:
    vectors: Vectors  # (n, d), as_searchable
    points: Vectors  # (n, r), the vectors or a projection of them; only picks the candidates
    centroids: Vectors  # (cells, r)
    cell_of_row: Rows
    watcher: Watcher | None = None

    @cached_property
    def _members(self) -> list[Rows]:
        rows, starts = group_by_cell(self.cell_of_row, len(self.centroids))
        return np.split(rows, starts[1:-1])

    def search(self, faces: Rows, k: int, first_cells: Rows, effort: Effort, floor: float) -> tuple[Rows, Scores]:
        """The lists of `faces`: from `first_cells` (faces, any), and then from as many more as `effort` gives each."""
        heaps, points = kernels.empty_heaps(len(faces), k), self.points[faces]
        everyone = np.arange(len(faces), dtype=np.int32)
        # Its own cell goes first, since that sets a bar which spares a face's heap most later candidates.
        for cells in first_cells[:, :1], first_cells[:, 1:]:
            self._probe(faces, points, heaps, everyone, cells)

        full_of_matches = kernels.unpack(heaps[:, 0])[1] >= floor
        for slots, depth in (everyone[full_of_matches], effort.near), (everyone[~full_of_matches], effort.far):
            depth = min(depth, len(self.centroids))
            if depth <= first_cells.shape[1]:
                continue
            for some in np.array_split(slots, len(slots) * depth // _MAX_PROBES_HELD + 1):
                cells = nearest_cells(points[some], self.centroids, depth)
                for probed in first_cells[some].T:
                    cells[cells == probed[:, None]] = -1
                self._probe(faces, points, heaps, some, cells)

        # The cells of a remote face may hold fewer than k others.
        short = kernels.unpack(heaps[:, 0])[0] < 0
        if short.any():
            heaps[short] = self._compare_with_all(faces[short], k)
        return self._lists(faces, heaps)

    def search_all(self, faces: Rows, k: int) -> tuple[Rows, Scores]:
        """The lists of `faces`, from every row."""
        return self._lists(faces, self._compare_with_all(faces, k))

    def _compare_with_all(self, faces: Rows, k: int) -> Keys:
        heaps, points, n = kernels.empty_heaps(len(faces), k), self.points[faces], len(self.points)
        slots = np.arange(len(faces), dtype=np.int32)
        for start in range(0, n, _TILE_MEMBERS):
            members = np.arange(start, min(start + _TILE_MEMBERS, n), dtype=np.int32)
            self._compare(faces, points, heaps, slots, members, self.points[start : start + _TILE_MEMBERS])
        return heaps

    def _probe(self, faces: Rows, points: Vectors, heaps: Keys, slots: Rows, cells: Rows) -> None:
        """Compare the face in slots[i] with the members of cells[i], where -1 is no cell."""
        visits, starts = group_by_cell(cells.ravel(), len(self.centroids))
        visitors = slots[visits // cells.shape[1]]
        for cell in np.flatnonzero(np.diff(starts)).tolist():
            here = visitors[starts[cell] : starts[cell + 1]]
            for start in range(0, len(self._members[cell]), _TILE_MEMBERS):
                members = self._members[cell][start : start + _TILE_MEMBERS]
                self._compare(faces, points, heaps, here, members, self.points.take(members, axis=0))

    def _compare(
        self, faces: Rows, points: Vectors, heaps: Keys, slots: Rows, members: Rows, member_points: Vectors
    ) -> None:
        for start in range(0, len(slots), _TILE_FACES):
            tile = slots[start : start + _TILE_FACES]
            scores = points.take(tile, axis=0) @ member_points.T
            kernels.keep_best(scores, members, tile, faces, heaps)
            if self.watcher:
                self.watcher(faces[tile], members, scores)

    def _lists(self, faces: Rows, heaps: Keys) -> tuple[Rows, Scores]:
        rows = kernels.unpack(heaps)[0]
        return kernels.unpack(np.sort(kernels.pack(rows, kernels.cosines(self.vectors, faces, rows)))[:, ::-1])


def complete_lists(
    vectors: Vectors, neighbours: Rows, similarities: Scores, faces: Rows, first_cells: Rows, floor: float
) -> None:
    """Add, in place, the pairs that the lists of `faces` give away: a neighbour's view, and a match's matches.

    Each of `faces` has been compared with all members of its `first_cells` (n, a few), of which its own is the first.
    """
    kernels.offer_back(neighbours, similarities, faces, similarities[:, -1].copy())
    kernels.offer_friends(vectors, neighbours, similarities, faces, np.array(first_cells), floor)
