"""Everything that the shards of one search must agree on."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from facegraph.neighbours import projection
from facegraph.neighbours.probing import Effort, Prober, nearest_cells
from facegraph.neighbours.recall import Sample, draw
from facegraph.neighbours.shortlists import Rows
from facegraph.neighbours.threads import map_in_threads
from facegraph.vectors import Arrays, Vectors, read_only

EXACT_LIMIT = 30_000

_CELLS_PER_ROOT = 2.5
_TRAINING_FACES_A_CELL = 40
_TRAINING_ROUNDS = 8
_FIRST_CELLS = 4
_LEAST_FAR_CANDIDATES = 12_000
# Completing the lists finds most of what probing misses, and probing for the last few matches costs the most.
_NEAR_RECALL = 0.95
_FAR_RECALL = 0.85
_SAMPLE = 1000
# Every shard reads all the vectors, so many small ones would do little else.
_MOST_SMALL_SHARDS = 16
_LEAST_SHARD_FACES = 20_000
_CHUNK = 4096


@dataclass(frozen=True)
class SearchPlan:
    """It holds centroids, so it is as sensitive as the vectors and should not outlive its run."""

    k: int
    shards: int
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

    def prober(self, vectors: Vectors, points: Vectors | None = None) -> Prober:
        points = projection.project(vectors, self.basis) if points is None else points
        return Prober(vectors, read_only(points), self.centroids, self.first_cells[:, :1].ravel())

    def arrays(self) -> Arrays:
        return {
            "counts": np.array([self.k, self.shards, self.effort.near, self.effort.far]),
            "basis": self.basis,
            "centroids": self.centroids,
            "first_cells": self.first_cells,
            "sample_faces": self.sample.faces,
            "sample_similarities": self.sample.similarities,
            "floor": np.array([self.sample.floor]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[np.generic]]) -> "SearchPlan":
        k, shards, near, far = arrays["counts"].tolist()
        basis, centroids = (np.asarray(arrays[name], np.float32) for name in ("basis", "centroids"))
        first_cells, faces = (np.asarray(arrays[name], np.int32) for name in ("first_cells", "sample_faces"))
        sample = Sample(faces, np.asarray(arrays["sample_similarities"], np.float32), arrays["floor"].item())
        return cls(k, shards, basis, centroids, first_cells, Effort(near, far), sample)


def cell_count(n: int) -> int:
    return ceil(_CELLS_PER_ROOT * sqrt(n))


def least_far_cells(n: int, cells: int) -> int:
    return ceil(_LEAST_FAR_CANDIDATES * cells / n)


def make_plan(vectors: Vectors, k: int, shard_faces: int) -> tuple[SearchPlan, Prober]:
    n, dimension = vectors.shape
    shards = min(max(ceil(n / shard_faces), 1), max(_MOST_SMALL_SHARDS, n // _LEAST_SHARD_FACES))
    if n <= EXACT_LIMIT or k == 0:
        nobody = Sample(np.empty(0, np.int32), np.empty((0, k), np.float32), 1.0)
        basis = projection.no_basis(dimension)
        plan = SearchPlan(k, shards, basis, basis.T, np.empty((n, 0), np.int32), Effort(0, 0), nobody)
        return plan, plan.prober(vectors)

    basis, points = projection.fit(vectors)
    centroids = _train_centroids(points)
    first_cells = _nearest_cells_of_many(points, centroids, _FIRST_CELLS)
    prober = Prober(vectors, read_only(points), centroids, first_cells[:, 0].copy())
    sample, true_neighbours = Sample.search(prober, draw(np.arange(n, dtype=np.int32), _SAMPLE), k)
    effort = _effort_needed(prober, sample, true_neighbours)
    return SearchPlan(k, shards, basis, centroids, first_cells, effort, sample), prober


def _nearest_cells_of_many(points: Vectors, centroids: Vectors, count: int) -> Rows:
    chunks = np.array_split(points, ceil(len(points) / _CHUNK))
    return np.concatenate(map_in_threads(lambda chunk: nearest_cells(chunk, centroids, count), chunks))


def _train_centroids(points: Vectors) -> Vectors:
    """Spherical k-means on a sample. A cell that nobody chooses keeps its centroid."""
    cells = cell_count(len(points))
    sample = points[draw(np.arange(len(points), dtype=np.int32), cells * _TRAINING_FACES_A_CELL)]
    size = len(sample)
    centroids = sample[draw(np.arange(size, dtype=np.int32), cells)]
    for _ in range(_TRAINING_ROUNDS):
        chosen = _nearest_cells_of_many(sample, centroids, 1).ravel()
        sums = csc_array((np.ones(size, np.float32), chosen, np.arange(size + 1)), shape=(cells, size)) @ sample
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        np.divide(sums, lengths, out=centroids, where=lengths > 0)
    return centroids


def _effort_needed(prober: Prober, sample: Sample, true_neighbours: Rows) -> Effort:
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
    return Effort(max(near, _FIRST_CELLS), max(near, far, least_far_cells(len(prober.points), cells)))
