"""Brings old neighbour lists up to date, searching only for the faces that need it."""

from dataclasses import dataclass
from threading import Lock

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.neighbours import kernels, plan, shortlists
from facegraph.neighbours.cells import CellIndex, group_by_cell
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.probing import best_among, complete_lists, finished_lists
from facegraph.neighbours.recall import TARGET_RECALL, Sample, draw, match_floor
from facegraph.neighbours.shortlists import Keys, Rows, Scores
from facegraph.neighbours.threads import map_in_threads, thread_count
from facegraph.parts import Workshop, blocks
from facegraph.vectors import Vectors

# Past this share of the faces, a full search is about as quick.
_MOST_SEARCHED = 0.2
# Cells that were made for a collection this many times smaller are made afresh.
_MOST_GROWTH = 2
_SAMPLE = 64
# Comparing so few with every face costs little more than checking the recall of a search of their cells.
_MOST_COMPARED_WITH_ALL = 200
_BLOCK_ENTRIES = 1 << 21
_MEMBERS_A_PRODUCT = 1024
_VISITORS_A_PRODUCT = 2048
_SPARE = 4  # BLAS rounds otherwise than the kernel that gives the lists their similarities
_ROUNDING = 1e-6


def update_neighbours(
    shop: Workshop, k: int, old_neighbours: Rows, old_similarities: Scores, places: Rows, cells: CellIndex | None
) -> FaceGraph | None:
    """The lists of the workshop's faces, or None if they had better be searched afresh.

    `places` has each old face's place among them, or -1 if it is gone, and -1 in an old list is an erased neighbour.
    `cells` came with the old lists, but uses today's places. Recall is measured on a sample of the faces searched for.
    """
    vectors, kept = shop.vectors, np.flatnonzero(places >= 0)
    n, k = len(vectors), max(min(k, len(vectors) - 1), 0)
    most = min(_MOST_SEARCHED * n, shop.part_faces)
    if k == 0 or old_neighbours.shape[1] < k or n - len(kept) > most or not _still_fits(cells, n):
        return None
    neighbours, similarities = shop.array((n, k), np.int32), shop.array((n, k), np.float32)
    wanting, renumbering = np.ones(n, bool), np.append(places, -1).astype(np.int32)
    old = np.asarray(old_neighbours), np.asarray(old_similarities), renumbering
    map_in_threads(lambda some: _carry_over(*old, kept[some], neighbours, similarities, wanting), blocks(len(kept), k))
    if len(faces := np.flatnonzero(wanting).astype(np.int32)) > most:
        return None

    shop.progress("neighbours", 0, len(faces))
    # Without the margin, each new copy of a picture would be offered to every old one.
    patch = _Patch(vectors, neighbours, similarities, np.where(wanting, np.inf, similarities[:, -1] + _ROUNDING))
    cells = cells and cells.covering(vectors)
    if cells is None or len(faces) <= _MOST_COMPARED_WITH_ALL:
        for block in _pieces(faces, _VISITORS_A_PRODUCT):
            neighbours[block], similarities[block] = patch.search(block)
        return FaceGraph(vectors, neighbours, similarities, cells=cells)

    # Read from the new faces alone, a batch of strangers would set a floor that only an exact search can meet.
    settled = np.flatnonzero(~wanting)
    floor, checked = match_floor(vectors, similarities[settled[:: len(settled) // 1000 + 1]]), draw(faces, _SAMPLE)
    sample = Sample(checked, patch.search(checked, offering=False)[1], floor)
    depth, done = plan.least_far_cells(n, len(cells.centroids)), 0
    while True:
        # Even a face with a list full of matches probes far: no old face will come looking for it.
        for block in np.array_split(faces, len(faces) * max(k, depth) // _BLOCK_ENTRIES + 1):
            neighbours[block], similarities[block] = patch.search(block, cells, depth)
            shop.progress("neighbours", min(done := done + len(block), len(faces)), len(faces))
        complete_lists(vectors, neighbours, similarities, faces, cells.cell_of_row()[:, None], floor)
        if (recall := sample.recall(similarities)) >= TARGET_RECALL or depth >= len(cells.centroids):
            return FaceGraph(vectors, neighbours, similarities, recall, cells, sample.plain_recall(similarities))
        depth *= 2


def _still_fits(cells: CellIndex | None, n: int) -> bool:
    if cells is None or n <= plan.EXACT_LIMIT:
        return cells is None and n <= plan.EXACT_LIMIT
    return len(cells.centroids) >= plan.cell_count(n // _MOST_GROWTH)


@dataclass(frozen=True)
class _Patch:
    """Searches for faces, and offers each to every settled face that it is compared with, wanted by it or not.

    Few faces visit each cell, so reading the members costs most. The threads share out the cells, and not the faces.
    """

    vectors: Vectors
    neighbours: Rows
    similarities: Scores
    bars: Scores  # what a new face must beat to enter each face's list

    def search(
        self, faces: Rows, cells: CellIndex | None = None, depth: int = 0, *, offering: bool = True
    ) -> tuple[Rows, Scores]:
        """Among the members of each one's `depth` nearest cells, or with no cells among all."""
        vectors, k, own, lock = self.vectors, self.neighbours.shape[1], self.vectors[faces], Lock()
        wide, everyone = min(k + _SPARE, len(vectors) - 1), np.arange(len(faces), dtype=np.int32)
        if cells:
            nearest = plan.nearest_cells_of_many(own, np.asarray(cells.centroids), depth)
            visits, starts = group_by_cell(nearest.ravel(), len(cells.centroids))
            visitors = np.split(visits // np.int32(nearest.shape[1]), starts[1:-1])
            meetings = [(some, cells.members(cell)) for cell, some in enumerate(visitors) if len(some)]
        else:
            rows = np.arange(len(vectors), dtype=np.int32)
            meetings = [(everyone, members) for members in _pieces(rows, _MEMBERS_A_PRODUCT)]

        def meet(share: list[tuple[Rows, Rows]]) -> Keys:
            best = shortlists.empty(len(faces), wide)
            floors = np.full(len(faces), -np.inf, np.float32)
            for all_slots, all_members in share:
                for members in _pieces(np.array(all_members), _MEMBERS_A_PRODUCT):
                    theirs = vectors.take(members, axis=0) if cells else vectors[members[0] : members[-1] + 1]
                    for slots in _pieces(all_slots, _VISITORS_A_PRODUCT):
                        scores = theirs @ own.take(slots, axis=0).T
                        hits = _sift(scores, members, self.bars, slots, faces, best, floors)
                        if offering and len(hits):
                            with lock:
                                kernels.offer_pairs(vectors, self.neighbours, self.similarities, *hits.T.copy())
            return best

        threads = thread_count()
        shares = map_in_threads(meet, [meetings[thread::threads] for thread in range(threads)])
        best = np.sort(np.hstack(shares))[:, -wide:]
        # The cells of a remote face may hold fewer than k others.
        if (short := shortlists.unpack(best[:, 0])[0] < 0).any():
            best[short] = best_among(vectors, faces[short], np.arange(len(vectors), dtype=np.int32), wide)
        neighbours, similarities = finished_lists(vectors, faces, best)
        return neighbours[:, :k], similarities[:, :k]


def _pieces(rows: Rows, size: int) -> list[Rows]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


@numba.njit(cache=True, nogil=True)
def _sift(scores: Scores, members: Rows, bars: Scores, slots: Rows, faces: Rows, best: Keys, floors: Scores) -> Rows:
    """Put members in the shortlists of their visitors, and give each (member, visitor) that beats the member's bar.

    `scores` is (members, slots). `floors` has the worst score in each shortlist.
    """
    hits, count, last, needed = np.empty((scores.size, 2), np.int32), 0, best.shape[1] - 1, floors[slots]
    for i, member in enumerate(members):
        bar, row, passing = np.float32(bars[member]), scores[i], False
        for j in range(len(slots)):
            passing |= (row[j] > bar) | (row[j] >= needed[j])
        for j in range(len(slots) if passing else 0):
            slot = slots[j]
            if row[j] > bar:
                hits[count, 0], hits[count, 1] = member, faces[slot]
                count += 1
            if row[j] >= needed[j] and member != faces[slot]:
                bits, keys = np.int64(np.float32(row[j]).view(np.int32)), best[slot]
                key = (bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32 | (0x7FFFFFFF - member)  # as `shortlists.pack`
                for at in range(last):
                    keys[at] = max(keys[at], min(keys[at + 1], key))
                keys[last], bits = max(keys[last], key), keys[0] >> 32
                needed[j] = floors[slot] = np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)).view(np.float32)
    return hits[:count]


@numba.njit(cache=True, nogil=True)
def _carry_over(
    old_neighbours: Rows,
    old_similarities: Scores,
    places: Rows,
    kept: NDArray[np.intp],
    neighbours: Rows,
    similarities: Scores,
    wanting: NDArray[np.bool_],
) -> None:
    """`places` ends in -1, so that an erased neighbour stays -1."""
    for old in kept:
        face, holed = places[old], False
        for rank in range(neighbours.shape[1]):
            neighbours[face, rank] = places[old_neighbours[old, rank]]
            similarities[face, rank] = old_similarities[old, rank]
            holed |= neighbours[face, rank] < 0
        wanting[face] = holed
