"""Finds each face's nearest neighbours."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import faiss
import numpy as np
from numpy.typing import NDArray

from facegraph.neighbours.cells import CellIndex
from facegraph.neighbours.graph import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Vectors


@dataclass(frozen=True)
class SearchPlan:
    k: int
    shards: int

    def arrays(self) -> dict[str, NDArray]:
        return {"shape": np.array([self.k, self.shards])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> "SearchPlan":
        return cls(*arrays["shape"].tolist())


def plan_search(vectors: Vectors, k: int, shard_faces: int) -> SearchPlan:
    return SearchPlan(max(min(k, len(vectors) - 1), 0), max(-(-len(vectors) // shard_faces), 1))


def search_shard(vectors: Vectors, plan: SearchPlan, shard: int, progress: Progress = silent) -> dict[str, NDArray]:
    rows = np.array_split(np.arange(len(vectors)), plan.shards)[shard]
    shape = (len(rows), plan.k)
    if 0 in shape:
        return {"rows": rows, "neighbours": np.empty(shape, np.int32), "similarities": np.empty(shape, np.float32)}
    similarities, found = faiss.knn(vectors[rows], vectors, plan.k + 1, faiss.METRIC_INNER_PRODUCT)
    # Among copies a face may come anywhere in its own list, or not at all.
    keep = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, : plan.k]
    progress("neighbours", len(rows), len(rows))
    return {
        "rows": rows,
        "neighbours": np.take_along_axis(found, keep, 1).astype(np.int32),
        "similarities": np.take_along_axis(similarities, keep, 1).clip(-1, 1),
    }


def merge_shards(
    vectors: Vectors, plan: SearchPlan, parts: Iterable[Mapping[str, NDArray]], progress: Progress = silent
) -> FaceGraph:
    neighbours = np.empty((len(vectors), plan.k), np.int32)
    similarities = np.empty((len(vectors), plan.k), np.float32)
    for part in parts:
        neighbours[part["rows"]], similarities[part["rows"]] = part["neighbours"], part["similarities"]
    return FaceGraph(vectors, neighbours, similarities)


def find_neighbours(vectors: Vectors, k: int, progress: Progress = silent) -> FaceGraph:
    plan = plan_search(vectors, k, max(len(vectors), 1))
    return merge_shards(vectors, plan, [search_shard(vectors, plan, 0, progress)])


def update_neighbours(
    vectors: Vectors,
    k: int,
    old_neighbours: NDArray[np.int32],
    old_similarities: NDArray[np.float32],
    cells: CellIndex | None,
    progress: Progress = silent,
) -> FaceGraph:
    return find_neighbours(vectors, k, progress)
