"""Compares blocks of faces with the members of their nearest cells, a cell at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from facegraph.neighbours import kernels, shortlists
from facegraph.neighbours.cells import group_by_cell
from facegraph.neighbours.shortlists import Keys, Pairs, Rows, Scores
from facegraph.vectors import Vectors, read_only

# A batch of members stays in the core's own cache while all their visitors pass.
_BATCH_VALUES = 1 << 17
_MOST_IN_A_BATCH = 1024
_MAX_PROBES_HELD = 1 << 21
_CELLS_LOOKED_AT = 2000


@dataclass(frozen=True)
class Effort:
    """How many of its nearest cells a face is compared with."""

    near: int  # when its list is already full of matches
    far: int  # when it is not
    rough: bool = True  # a second try is not, since near copies of a picture may be what the first one mixed up

    def doubled(self) -> "Effort":
        return Effort(2 * self.near, 2 * self.far, rough=False)


@dataclass(frozen=True)
class Regions:
    """Groups of cells that lie near one another."""

    middles: Vectors  # (regions, r)
    of_cell: Rows


def nearest_cells(points: Vectors, centroids: Vectors, count: int, regions: Regions | None = None) -> Rows:
    """For each point, the `count` cells with the nearest centroids, nearest first.

    With `regions`, and very many cells, only those of the point's nearest regions are looked at.
    """
    best, cells = shortlists.empty(len(points), min(count, len(centroids))), np.arange(len(centroids), dtype=np.int32)
    slots, nobody = np.arange(len(points), dtype=np.int32), np.full(len(points), -1, np.int32)
    points, centroids, looked_at = read_only(points), read_only(centroids), max(_CELLS_LOOKED_AT, 10 * count)
    rough = shortlists.roughly(points, slots)
    if regions and len(centroids) > 1.5 * looked_at:
        nearest = nearest_cells(points, regions.middles, ceil(len(regions.middles) * looked_at / len(centroids)))
        among = Prober(centroids, centroids, regions.middles, regions.of_cell)
        for some in nearest[:, :1], nearest[:, 1:]:
            among.probe(nobody, rough, best, slots, some)
        slots = slots[shortlists.unpack(best[:, 0])[0] < 0]  # whose regions held too few
        best[slots] = shortlists.empty(len(slots), best.shape[1])
    for some, packed in _batches(centroids, cells, rough=True) if len(slots) else ():
        shortlists.keep_best(rough, nobody, best, slots, some, packed)
    return shortlists.unpack(best[:, ::-1])[0]


def best_among(points: Vectors, faces: Rows, members: Rows, k: int, *, itself: bool = False) -> Keys:
    """Each face's shortlist of `members`. It is in it only with `itself`."""
    best, slots, own = shortlists.empty(len(faces), k), np.arange(len(faces), dtype=np.int32), read_only(points[faces])
    left_out = np.full(len(faces), -1, np.int32) if itself else np.array(faces, np.int32)
    for some, packed in _batches(read_only(points), members):
        shortlists.keep_best(own, left_out, best, slots, some, packed)
    return best


def finished_lists(vectors: Vectors, faces: Rows, best: Keys) -> tuple[Rows, Scores]:
    """From shortlists, with the similarities of the full vectors."""
    rows = shortlists.unpack(best)[0]
    keys = shortlists.pack(rows, kernels.cosines(vectors, faces, rows))
    return shortlists.unpack(np.sort(keys)[:, ::-1])


def _batches(points: Vectors, members: Rows, *, rough: bool = False) -> Iterator[tuple[Rows, Vectors | Pairs]]:
    """The members, some at a time, each with their panels."""
    step = min(_BATCH_VALUES // points.shape[1] // 32 * 32, _MOST_IN_A_BATCH)
    for start in range(0, len(members), step):
        some = members[start : start + step]
        if rough:
            yield some, shortlists.panels(shortlists.roughly(points, some), np.arange(len(some), dtype=np.int32))
        else:
            yield some, shortlists.panels(points, some)


@dataclass(frozen=True)
class Prober:
    vectors: Vectors  # (n, d), read_only
    points: Vectors  # (n, r), read_only, the vectors or a projection of them; only picks the candidates
    centroids: Vectors  # (cells, r)
    cell_of_row: Rows
    regions: Regions | None = None
    grouped: tuple[Rows, NDArray[np.int64]] | None = None  # group_by_cell(cell_of_row), if it is at hand

    @cached_property
    def _grouped(self) -> tuple[Rows, NDArray[np.int64]]:
        return self.grouped or group_by_cell(self.cell_of_row, len(self.centroids))

    def members(self, cell: int) -> Rows:
        rows, starts = self._grouped
        return rows[starts[cell] : starts[cell + 1]].copy()

    def search(self, faces: Rows, k: int, first_cells: Rows, effort: Effort, floor: float) -> tuple[Rows, Scores]:
        """The lists of `faces`: from `first_cells` (faces, any), and then from as many more as `effort` gives each."""
        best, points = shortlists.empty(len(faces), k), read_only(self.points[faces])
        everyone = np.arange(len(faces), dtype=np.int32)
        probing = shortlists.roughly(points, everyone) if effort.rough else points
        # Its own cell goes first, since that sets a bar which spares a face's shortlist most later candidates.
        for cells in first_cells[:, :1], first_cells[:, 1:]:
            self.probe(faces, probing, best, everyone, cells)

        full_of_matches = shortlists.unpack(best[:, 0])[1] >= floor
        for slots, depth in (everyone[full_of_matches], effort.near), (everyone[~full_of_matches], effort.far):
            depth = min(depth, len(self.centroids))
            if depth <= first_cells.shape[1]:
                continue
            for some in np.array_split(slots, len(slots) * depth // _MAX_PROBES_HELD + 1):
                cells = nearest_cells(points[some], self.centroids, depth, self.regions)
                for probed in first_cells[some].T:
                    cells[cells == probed[:, None]] = -1
                self.probe(faces, probing, best, some, cells)

        # The cells of a remote face may hold fewer than k others.
        short = shortlists.unpack(best[:, 0])[0] < 0
        if short.any():
            best[short] = best_among(self.points, faces[short], np.arange(len(self.points), dtype=np.int32), k)
        return finished_lists(self.vectors, faces, best)

    def search_all(self, faces: Rows, k: int) -> tuple[Rows, Scores]:
        """The lists of `faces`, from every row."""
        everyone = np.arange(len(self.points), dtype=np.int32)
        return finished_lists(self.vectors, faces, best_among(self.points, faces, everyone, k))

    def probe(self, faces: Rows, points: Vectors | Pairs, best: Keys, slots: Rows, cells: Rows) -> None:
        """Compare the face in slots[i] with the members of cells[i], where -1 is no cell."""
        visits, starts = group_by_cell(cells.ravel(), len(self.centroids))
        visitors = slots[visits // cells.shape[1]]
        for cell in np.flatnonzero(np.diff(starts)).tolist():
            coming = visitors[starts[cell] : starts[cell + 1]]
            for some, packed in _batches(self.points, self.members(cell), rough=points.dtype == np.int32):
                shortlists.keep_best(points, faces, best, coming, some, packed)


def complete_lists(
    vectors: Vectors, neighbours: Rows, similarities: Scores, faces: Rows, first_cells: Rows, floor: float
) -> None:
    """Add, in place, the pairs that the lists of `faces` give away: a neighbour's view, and a match's matches.

    Each of `faces` has been compared with all members of its `first_cells` (n, a few), of which its own is the first.
    """
    kernels.offer_back(neighbours, similarities, faces, similarities[:, -1].copy())
    kernels.offer_friends(vectors, neighbours, similarities, faces, np.array(first_cells), floor)
