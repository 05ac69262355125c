"""Runs k-means, for a given number of clusters, on the leading eigenvectors of the neighbour graph.

After Ng, Jordan and Weiss. A block method finds the eigenvectors, because a graph in pieces has one eigenvalue many
times over, which Lanczos iteration misses.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array, eye_array

from facegraph.clustering.base import Clustering, accepted, clusters_setting, seed_setting, undirected
from facegraph.clustering.k_means import k_means, with_floor
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent

K = 10
K_CHOICES = (5, 10, 20, 40)
MAX_FACES = 20_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float | None = None
    clusters: int = clusters_setting(2000)
    seed: int = seed_setting()


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    edges = undirected(graph, accepted(graph, 1e-6))
    scale = diags_array(np.maximum(edges.sum(axis=1), 1e-6) ** -0.5)
    # The shift makes every eigenvalue positive, so the leading singular vectors are the leading eigenvectors.
    walk = scale @ edges @ scale + eye_array(graph.n, dtype=np.float32)
    points = randomized_svd(walk, settings.clusters, n_iter=20, random_state=settings.seed)[0]
    return with_floor(graph, k_means(normalize(points), settings.clusters, settings.seed), settings.threshold)
