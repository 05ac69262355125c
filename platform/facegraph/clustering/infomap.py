"""Two-level Infomap (Rosvall and Bergstrom) on the edges at or over a threshold."""

from dataclasses import dataclass

import faiss  # noqa: F401  Loaded after infomap, faiss takes over its SWIG iterators and the process crashes.
import infomap
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import Clustering, accepted, seed_setting
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 50


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float  # least cosine for an edge; higher gives smaller, purer clusters
    seed: int = seed_setting()


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    used = accepted(graph, settings.threshold)
    edges = used.nonzero()[0], graph.neighbours[used], graph.similarities[used]
    return Clustering(infomap_labels(graph.n, *edges, seed=settings.seed), used)


def infomap_labels(
    n: int, sources: NDArray, targets: NDArray, weights: NDArray, *, directed: bool = False, seed: int = 1
) -> Labels:
    keep = weights > 0
    if not keep.any():
        return np.arange(n)
    network = infomap.Infomap(two_level=True, directed=directed, seed=seed or 2**31 - 1)
    network.add_nodes(range(n))
    network.add_links(np.column_stack([sources, targets, weights]).astype(np.float64)[keep])
    modules = network.run().modules()
    return np.unique([modules[node] for node in range(n)], return_inverse=True)[1]
