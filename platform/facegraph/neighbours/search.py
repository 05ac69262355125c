"""Finds each face's nearest neighbours."""

import faiss
import numpy as np

from facegraph.neighbours.graph import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Vectors


def find_neighbours(vectors: Vectors, k: int, progress: Progress = silent) -> FaceGraph:
    n = len(vectors)
    k = max(min(k, n - 1), 0)
    if k == 0:
        return FaceGraph(vectors, np.empty((n, 0), np.int32), np.empty((n, 0), np.float32))
    similarities, found = faiss.knn(vectors, vectors, k + 1, faiss.METRIC_INNER_PRODUCT)
    # Among copies a face may come anywhere in its own list, or not at all.
    keep = np.argsort(found == np.arange(n)[:, None], axis=1, kind="stable")[:, :k]
    progress("neighbours", n, n)
    return FaceGraph(
        vectors, np.take_along_axis(found, keep, 1).astype(np.int32), np.take_along_axis(similarities, keep, 1)
    )
