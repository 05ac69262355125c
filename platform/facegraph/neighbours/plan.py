"""How a search is laid out: its cells, its sample, and the effort that the sample calls for."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from facegraph.neighbours import projection
from facegraph.neighbours.probing import Effort, Prober, Regions, nearest_cells
from facegraph.neighbours.recall import Sample, draw
from facegraph.neighbours.shortlists import Rows
from facegraph.neighbours.threads import map_in_threads
from facegraph.vectors import Vectors, read_only

EXACT_LIMIT = 30_000

_CELLS_PER_ROOT = 2.5
TRAINING_FACES_A_CELL = 40
_TRAINING_ROUNDS = 8
FIRST_CELLS = 4
_LEAST_FAR_CANDIDATES = 12_000
# Completing the lists finds most of what probing misses, and probing for the last few matches costs the most.
_NEAR_RECALL = 0.95
_FAR_RECALL = 0.85
SAMPLE = 1000
_CHUNK = 4096


@dataclass(frozen=True)
class SearchPlan:
    """It holds centroids, so it is as sensitive as the vectors and should not outlive its run."""

    k: int
    basis: Vectors  # (d, r), or (d, 0) for no projection
    centroids: Vectors  # (cells, r); none for an exact search
    first_cells: Rows  # (n, a few), each face's nearest cells; it is a member of the first
    effort: Effort
    sample: Sample

    @property
    def exact(self) -> bool:
        return len(self.centroids) == 0

    def faces(self) -> Rows:
        """All faces, cell by cell, so that those searched together visit the same cells."""
        order = np.arange(len(self.first_cells)) if self.exact else np.argsort(self.first_cells[:, 0], kind="stable")
        return order.astype(np.int32)


def cell_count(n: int) -> int:
    return ceil(_CELLS_PER_ROOT * sqrt(n))


def least_far_cells(n: int, cells: int) -> int:
    return ceil(_LEAST_FAR_CANDIDATES * cells / n)


def make_plan(vectors: Vectors, k: int) -> tuple[SearchPlan, Prober]:
    n, dimension = vectors.shape
    if n <= EXACT_LIMIT or k == 0:
        nobody = Sample(np.empty(0, np.int32), np.empty((0, k), np.float32), 1.0)
        basis = projection.no_basis(dimension)
        plan = SearchPlan(k, basis, basis.T, np.empty((n, 0), np.int32), Effort(0, 0), nobody)
        return plan, Prober(vectors, vectors, plan.centroids, plan.first_cells.ravel())

    basis, points = projection.fit(vectors)
    centroids = _train_centroids(points)
    first_cells = nearest_cells_of_many(points, centroids, FIRST_CELLS)
    prober = Prober(vectors, read_only(points), centroids, first_cells[:, 0].copy())
    sample, true_neighbours = Sample.search(prober, draw(np.arange(n, dtype=np.int32), SAMPLE), k)
    effort = effort_needed(prober, sample, true_neighbours)
    return SearchPlan(k, basis, centroids, first_cells, effort, sample), prober


def nearest_cells_of_many(points: Vectors, centroids: Vectors, count: int, regions: Regions | None = None) -> Rows:
    chunks = np.array_split(points, ceil(len(points) / _CHUNK))
    return np.concatenate(map_in_threads(lambda chunk: nearest_cells(chunk, centroids, count, regions), chunks))


def _train_centroids(points: Vectors) -> Vectors:
    cells = cell_count(len(points))
    return k_means(points[draw(np.arange(len(points), dtype=np.int32), cells * TRAINING_FACES_A_CELL)], cells)


def k_means(
    sample: Vectors, cells: int, nearest: Callable[[Vectors, Vectors, int], Rows] = nearest_cells_of_many
) -> Vectors:
    """Spherical. A cell that nobody chooses keeps its centroid."""
    centroids = sample[draw(np.arange(len(sample), dtype=np.int32), cells)]
    for _ in range(_TRAINING_ROUNDS):
        move_centroids(centroids, sample, nearest(sample, centroids, 1).ravel())
    return centroids


def move_centroids(centroids: Vectors, sample: Vectors, chosen: Rows) -> None:
    size = len(sample)
    sums = csc_array((np.ones(size, np.float32), chosen, np.arange(size + 1)), shape=(len(centroids), size)) @ sample
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    np.divide(sums, lengths, out=centroids, where=lengths > 0)


def effort_needed(prober: Prober, sample: Sample, true_neighbours: Rows) -> Effort:
    """Read from the sample how far down a face's order of cells its matches lie."""
    cells = len(prober.centroids)
    (scores,) = map_in_threads(lambda faces: prober.points[faces] @ prober.centroids.T, [sample.faces])
    places = np.argsort(np.argsort(-scores, kind="stable"))
    depths = np.take_along_axis(places, prober.cell_of_row[true_neighbours], axis=1) + 1
    matches = sample.similarities >= sample.floor
    full_of_matches = matches[:, -1:]

    def depth_that_finds(share: float, wanted: NDArray[np.bool_]) -> int:
        return ceil(np.quantile(depths[wanted], share)) if wanted.any() else 1

    near = depth_that_finds(_NEAR_RECALL, matches & full_of_matches)
    far = depth_that_finds(_FAR_RECALL, matches & ~full_of_matches)
    return Effort(max(near, FIRST_CELLS), max(near, far, least_far_cells(len(prober.points), cells)))
