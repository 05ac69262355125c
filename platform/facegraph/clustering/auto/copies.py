"""Sets near-copies aside, since a burst of them fills the lists and passes for a well-attested person."""

from dataclasses import astuple, dataclass

import faiss
import numpy as np
from numba import njit
from numpy.typing import NDArray

from facegraph.clustering.auto.scale import Rows, Scale, by_crowding, choose_scale, sample_rows
from facegraph.clustering.base import close_components
from facegraph.neighbours import CellIndex, FaceGraph, search_in_parts, shortlists
from facegraph.neighbours.plan import least_far_cells
from facegraph.neighbours.probing import Prober, finished_lists, nearest_cells
from facegraph.neighbours.threads import map_in_threads
from facegraph.parts import Array, Made, Workshop, blocks
from facegraph.vectors import Labels, Vectors, read_only

COPY_DISTANCE = 0.08
_MOST_SCANNED = 2000
_BLOCK = 8192


@dataclass(frozen=True)
class Distinct:
    """One face for each group of near-copies."""

    groups: Labels  # (n,) each face's place in `rows`
    rows: Rows  # (m,) the face that stands for each group
    ranked: Rows  # the same, `by_crowding`
    scale: Scale

    def sample(self, most: int) -> Rows:
        return sample_rows(self.rows, self.ranked, most)

    def arrays(self) -> Made:
        return {"groups": self.groups, "rows": self.rows, "ranked": self.ranked, "scale": np.array(astuple(self.scale))}

    @classmethod
    def from_arrays(cls, arrays: Made) -> "Distinct":
        return cls(arrays["groups"], arrays["rows"], arrays["ranked"], Scale(*arrays["scale"].tolist()))


def distinct_faces(graph: FaceGraph, known: Scale | None, floor: float = -1.0) -> Distinct:
    """Faces under a cosine of `floor` are never copies."""
    rows = np.arange(graph.n)
    ranked = by_crowding(graph, rows)
    # Bursts can outnumber the strangers, so the scale is measured again without those that the first look found.
    for _ in range(2):
        scale = choose_scale(graph, rows, ranked, known)
        groups = close_components(graph, max(scale.similarity(COPY_DISTANCE), floor))
        before, rows = len(rows), _leaders(graph, groups)
        ranked = by_crowding(graph, rows)
        if len(rows) > 0.95 * before:
            break
    return Distinct(groups, rows, ranked, scale)


def _leaders(graph: FaceGraph, groups: Labels) -> Rows:
    """The most central row of each group, which unlike the first does not depend on the order of the rows."""
    sizes = np.bincount(groups)
    leaders, copies = np.empty(len(sizes), np.int64), np.flatnonzero(sizes[groups] > 1)
    leaders[groups] = np.arange(graph.n)
    central = np.empty(len(copies), np.float32)
    for block in blocks(len(copies), graph.k):
        central[block] = graph.similarities[copies[block]].sum(axis=1)
    order = copies[np.lexsort((-central, groups[copies]))]
    best = order[np.flatnonzero(np.diff(groups[order], prepend=-1))]
    leaders[groups[best]] = best
    return leaders


def distinct_lists(shop: Workshop, name: str, graph: FaceGraph, rows: Rows) -> tuple[Array, Array]:
    """Neighbours and similarities among two or more `rows`, by place in `rows`. -1 pads a list that lost copies."""
    k = min(graph.k, len(rows) - 1)
    if shop.find(f"{name}-swamped") is None:
        place = np.full(graph.n, -1, np.int32)
        place[rows] = np.arange(len(rows))
        lists = shop.array((len(rows), k), np.int32), shop.array((len(rows), k), np.float32)
        given = np.asarray(graph.neighbours), np.asarray(graph.similarities), place
        map_in_threads(lambda some: _among(*given, rows[some], lists[0][some], lists[1][some]), blocks(len(rows), k))

        # Searching again costs a pass over all faces for each list, so a large collection mends only the worst.
        swamped = np.flatnonzero(lists[0][:, k * 4 // 5 if len(rows) <= 5 * _MOST_SCANNED else k // 5] < 0)
        if len(swamped) <= max(_MOST_SCANNED, len(rows) // 50):
            if len(swamped) and graph.cells and shop.parts() > 1:
                _probe(graph.vectors, graph.cells, rows, place, swamped, *lists)
            elif len(swamped):
                lists[0][swamped], lists[1][swamped] = _scan(graph.vectors, rows, swamped, k)
            return lists
        shop.keep(f"{name}-swamped", {})
    fresh = search_in_parts(shop.among(f"{name}-again", rows), k)
    return fresh.neighbours, fresh.similarities


@njit(cache=True, nogil=True)
def _among(
    all_neighbours: np.ndarray,
    all_similarities: np.ndarray,
    place: np.ndarray,
    rows: np.ndarray,
    neighbours: np.ndarray,
    similarities: np.ndarray,
) -> None:
    k = neighbours.shape[1]
    for face, row in enumerate(rows):
        kept = 0
        for rank in range(all_neighbours.shape[1]):
            other = place[all_neighbours[row, rank]]
            if other >= 0 and kept < k:
                neighbours[face, kept], similarities[face, kept] = other, all_similarities[row, rank]
                kept += 1
        for rank in range(kept, k):
            neighbours[face, rank], similarities[face, rank] = -1, all_similarities[row, -1]


def _probe(
    vectors: Vectors, cells: CellIndex, rows: Rows, place: Array, asking: Rows, neighbours: Array, similarities: Array
) -> None:
    """As `_scan`, but in place, and only in the nearest cells. If those hold too few, a list stays as it is."""
    vectors, centroids, k = read_only(vectors), np.asarray(cells.centroids), neighbours.shape[1]
    prober = Prober(vectors, vectors, centroids, np.where(place >= 0, cells.cell_of_row(), -1))
    depth = least_far_cells(len(rows), len(centroids))

    def mend(some: Rows) -> None:
        faces, best = rows[some].astype(np.int32), shortlists.empty(len(some), k)
        points = read_only(vectors[faces])
        prober.probe(faces, points, best, np.arange(len(some), dtype=np.int32), nearest_cells(points, centroids, depth))
        full = shortlists.unpack(best[:, 0])[0] >= 0
        found, similarities[some[full]] = finished_lists(vectors, faces[full], best[full])
        neighbours[some[full]] = place[found]

    # Those of one cell go together, since they visit the same cells.
    asking = asking[np.argsort(prober.cell_of_row[rows[asking]], kind="stable")]
    map_in_threads(mend, np.array_split(asking, 2 * (len(asking) // _BLOCK + 1)))


def _scan(vectors: Vectors, rows: Rows, asking: Rows, k: int) -> tuple[Rows, NDArray[np.float32]]:
    """The k nearest other distinct faces of those at the places `asking`."""
    queries = vectors[rows[asking]]
    best = faiss.ResultHeap(len(asking), k + 1, keep_max=True)
    for start in range(0, len(rows), _BLOCK):
        block = vectors[rows[start : start + _BLOCK]]
        similarities, found = faiss.knn(queries, block, min(k + 1, len(block)), faiss.METRIC_INNER_PRODUCT)
        best.add_result(similarities, found + start)
    best.finalize()
    others = np.argsort(asking[:, None] == best.I, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(best.I, others, 1), np.take_along_axis(best.D, others, 1)
