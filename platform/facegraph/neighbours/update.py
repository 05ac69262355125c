"""Brings old neighbour lists up to date, searching only for the faces that need it."""

from threading import Lock

import numpy as np

from facegraph.neighbours import kernels, plan
from facegraph.neighbours.cells import CellIndex
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.memory import require_memory
from facegraph.neighbours.probing import Effort, Prober, Watcher, complete_lists
from facegraph.neighbours.recall import TARGET_RECALL, Sample, draw, match_floor
from facegraph.neighbours.search import find_neighbours
from facegraph.neighbours.shortlists import Rows, Scores
from facegraph.neighbours.threads import in_threads
from facegraph.progress import Progress, silent
from facegraph.vectors import Vectors, read_only

# Past this share of the faces, a full search is about as quick.
_MOST_SEARCHED = 0.2
# Cells that were made for a collection this many times smaller are made afresh.
_MOST_GROWTH = 2
_SAMPLE = 64
_BLOCK = 8192
_ROUNDING = 1e-6


def update_neighbours(
    vectors: Vectors,
    k: int,
    old_neighbours: Rows,
    old_similarities: Scores,
    cells: CellIndex | None,
    progress: Progress = silent,
) -> FaceGraph:
    """The lists of all of `vectors`, given those of its first rows and the index that came with them.

    The old lists and `cells` use today's row numbers, and -1 stands where a neighbour was erased. Recall is measured on
    a small sample of the faces searched for.
    """
    n, old = len(vectors), len(old_neighbours)
    k = max(min(k, n - 1), 0)
    if k == 0 or old_neighbours.shape[1] < k or not _still_fits(cells, n):
        return find_neighbours(vectors, k, progress)
    left_short = np.flatnonzero((old_neighbours[:, :k] < 0).any(axis=1))
    faces = np.concatenate([left_short, np.arange(old, n)]).astype(np.int32)
    if len(faces) > _MOST_SEARCHED * n:
        return find_neighbours(vectors, k, progress)

    require_memory(len(vectors), vectors.shape[1], k, with_vectors=False)
    searchable = read_only(vectors)
    neighbours, similarities = np.empty((n, k), np.int32), np.empty((n, k), np.float32)
    neighbours[:old], similarities[:old] = old_neighbours[:, :k], old_similarities[:, :k]
    patch = _patcher(searchable, neighbours, similarities, faces)

    def search(prober: Prober, depth: int | None) -> None:
        def search_block(block: Rows) -> None:
            if depth is None:
                neighbours[block], similarities[block] = prober.search_all(block, k)
            else:
                # Even a face with a list full of matches probes far: no old face will come looking for it.
                none_first, effort = np.empty((len(block), 0), np.int32), Effort(depth, depth)
                neighbours[block], similarities[block] = prober.search(block, k, none_first, effort, 1.0)

        blocks = np.array_split(faces, 2 * (len(faces) // _BLOCK + 1))
        with in_threads(search_block, blocks) as results:
            for done, _ in zip(np.cumsum([len(block) for block in blocks]).tolist(), results, strict=True):
                progress("neighbours", done, len(faces))

    if cells is None:
        search(Prober(searchable, searchable, searchable[:0], faces[:0], patch), None)
        return FaceGraph(vectors, neighbours, similarities)

    cells = cells.covering(searchable)
    layout = searchable, searchable, np.asarray(cells.centroids), cells.cell_of_row()
    # Read from the new faces alone, a batch of strangers would set a floor that only an exact search can meet.
    floor = match_floor(searchable, similarities[: old : old // 1000 + 1])
    checked = draw(faces if len(faces) else np.arange(n, dtype=np.int32), _SAMPLE)
    sample, _ = Sample.search(Prober(*layout), checked, k, floor)
    depth = plan.least_far_cells(n, len(cells.centroids))
    while len(faces):
        search(Prober(*layout, patch), depth)
        complete_lists(searchable, neighbours, similarities, faces, layout[3][:, None], sample.floor)
        if sample.recall(similarities) >= TARGET_RECALL or depth >= len(cells.centroids):
            break
        depth *= 2
    return FaceGraph(
        vectors, neighbours, similarities, sample.recall(similarities), cells, sample.plain_recall(similarities)
    )


def _still_fits(cells: CellIndex | None, n: int) -> bool:
    if cells is None or n <= plan.EXACT_LIMIT:
        return cells is None and n <= plan.EXACT_LIMIT
    return len(cells.centroids) >= plan.cell_count(n // _MOST_GROWTH)


def _patcher(vectors: Vectors, neighbours: Rows, similarities: Scores, searched: Rows) -> Watcher:
    """Offers a searched face to every other face that it is compared with, whether or not it wants that face."""
    bars = similarities[:, -1].copy()
    bars[searched] = np.inf
    # Without the margin, each new copy of a picture would be offered to every old one.
    bars += _ROUNDING
    lock = Lock()

    def patch(faces: Rows, members: Rows, scores: Scores) -> None:
        hits = np.flatnonzero(scores > bars[members])
        if len(hits):
            face, member = np.divmod(hits, len(members))
            with lock:
                kernels.offer_pairs(vectors, neighbours, similarities, members[member], faces[face])

    return patch
