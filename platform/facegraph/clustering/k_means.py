"""Divides the faces among a given number of centres."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import Clustering, accepted, clusters_setting, components, renumbered, seed_setting
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 50
MAX_FACES = 50_000

_CAREFUL_START_WORK = 2e9


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float | None = None
    clusters: int = clusters_setting(MAX_FACES)
    seed: int = seed_setting()


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    return with_floor(graph, k_means(graph.vectors, settings.clusters, settings.seed), settings.threshold)


def k_means(points: NDArray[np.floating], clusters: int, seed: int) -> Labels:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # k-means++ passes over all the points for each centre in turn, which takes minutes for thousands.
    start = "k-means++" if points.size * clusters <= _CAREFUL_START_WORK else "random"
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # copies leave centres unused
        return renumbered(KMeans(clusters, init=start, n_init=1, max_iter=50, random_state=seed).fit_predict(points))


def with_floor(graph: FaceGraph, labels: Labels, threshold: float | None) -> Clustering:
    """For a method that does not build on edges: split each cluster where none at or over the threshold holds it."""
    used = accepted(graph, threshold) & (labels[graph.neighbours] == labels[:, None])
    return Clustering(labels if threshold is None else components(graph, used), used)
