"""Merges clusters in rounds, the surest merges first."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facegraph.clustering.auto.clusters import describe_clusters, in_stretches
from facegraph.clustering.auto.faces import Faces
from facegraph.clustering.auto.features import collection_features, pair_features
from facegraph.clustering.auto.partition import Numbers, Partition
from facegraph.progress import Progress, silent

Judge = Callable[[NDArray[np.float32], Numbers, Numbers, Numbers], NDArray[np.float32]]
"""Takes the features of some merges, the faces' labels, and each merge's smaller and larger cluster. Gives the share
of the new pairs of faces that it expects to be one person."""

BARS = (0.95, 0.9, 0.85, 0.75, 0.65, 0.55, 0.5, 0.5, 0.5)
_CHAINS_FROM = 0.95


def merge_in_rounds(faces: Faces, judge: Judge, floor: float = -1.0, progress: Progress = silent) -> Numbers:
    """A label for each face. No two clusters merge unless some pair of their faces has a cosine of `floor`."""
    partition, changed = Partition(faces), True
    for done, bar in enumerate(BARS):
        progress("cluster", done, len(BARS))
        if changed:
            smaller, larger, scores = _best_merges(partition, judge, floor)
        sure = scores >= bar
        if changed := bool(sure.any()):
            partition.merge(_merged(len(partition.means.sizes), smaller[sure], larger[sure], scores[sure]))
    progress("cluster", len(BARS), len(BARS))
    return partition.labels


def _merged(count: int, smaller: Numbers, larger: Numbers, scores: NDArray[np.float32]) -> Numbers:
    """The clusters' new numbers.

    A cluster waits a round if its choice is itself about to join a third. Each link of such a chain may be likely
    while its ends are strangers.
    """
    choice = np.arange(count)
    choice[smaller] = larger
    go = (choice[choice[larger]] == larger) | (scores >= _CHAINS_FROM)
    if not go.any():  # A ring of three or more would wait for ever.
        go[scores.argmax()] = True
    merges = coo_array((go[go], (smaller[go], larger[go])), shape=(count, count))
    return np.asarray(connected_components(merges, directed=False)[1])


def _best_merges(partition: Partition, judge: Judge, floor: float) -> list[np.ndarray]:
    """For each cluster that has a candidate: itself, the best one, and the score."""
    faces, clusters = partition.faces, describe_clusters(partition)
    collection, unit = collection_features(faces, clusters), faces.scale.unit

    def best_in(first: int, last: int) -> tuple[Numbers, Numbers, NDArray[np.float32]]:
        smaller, larger, features = pair_features(first, last, clusters, collection, faces.mean_square, unit, floor)
        scores = judge(features, partition.labels, smaller, larger)
        best = np.lexsort((-scores, smaller))[np.flatnonzero(np.diff(smaller, prepend=-1))]
        return smaller[best], larger[best], scores[best]

    return [np.concatenate(columns) for columns in zip(*in_stretches(len(clusters.sizes), best_in), strict=True)]
