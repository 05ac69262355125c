"""Merges clusters in rounds, the surest merges first."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facegraph.clustering.auto.clusters import Clusters, describe_clusters, in_stretches
from facegraph.clustering.auto.faces import Faces
from facegraph.clustering.auto.features import collection_features, pair_features
from facegraph.clustering.auto.limits import in_a_crowd, typical_of_model, within_limits
from facegraph.clustering.auto.network import Network, shipped
from facegraph.clustering.auto.partition import Numbers, Partition, alone, arriving_at_clusters, merged
from facegraph.parts import Workshop

Judge = Callable[[NDArray[np.float32], Numbers, Numbers, Numbers], NDArray[np.float32]]
"""Takes the features of some merges, the faces' labels, and each merge's smaller and larger cluster. Gives the share
of the new pairs of faces that it expects to be one person."""

BARS = (0.95, 0.9, 0.85, 0.75, 0.65, 0.55, 0.5, 0.5, 0.5)
_CHAINS_FROM = 0.95


class Merges(NamedTuple):
    """For each cluster that has a candidate: itself, the best one, and the score."""

    smaller: Numbers
    larger: Numbers
    scores: NDArray[np.float32]


def usual_judge(trust_model: bool, network: Network | None = None) -> Judge:
    """With `trust_model`, what is typical of the model is merged whatever the network says."""
    judge = network or shipped("merge")

    def score(merges: NDArray[np.float32], *_: Numbers) -> NDArray[np.float32]:
        scores = np.maximum(judge(merges), BARS[-1] * typical_of_model(merges)) if trust_model else judge(merges)
        return scores * within_limits(merges)

    return score


def merge_in_rounds(shop: Workshop, faces: Faces, judge: Judge, floor: float = -1.0) -> Numbers:
    """A label for each face, all at once. No two clusters merge unless some pair of their faces reaches `floor`."""
    partition, merges = alone(faces), None
    for done, bar in enumerate(BARS):
        shop.progress("cluster", done, len(BARS))
        if merges is None:
            every = np.arange(len(partition.sizes), dtype=np.int32)
            described = describe_clusters(faces, partition, arriving_at_clusters(shop, faces, partition), every)
            clusters, collection = Clusters.of(partition, described), collection_features(faces, partition)
            merges = best_merges(faces, partition, clusters, collection, every, judge, floor)
            del described, clusters
        if (merges.scores >= bar).any():
            partition, merges = merged(shop, faces, partition, new_numbers(len(partition.sizes), merges, bar)), None
    shop.progress("cluster", len(BARS), len(BARS))
    return partition.labels


def new_numbers(count: int, merges: Merges, bar: float) -> Numbers:
    """The clusters' numbers after the merges that reach the bar, of which there is at least one.

    A cluster waits a round if its choice is itself about to join a third. Each link of such a chain may be likely
    while its ends are strangers.
    """
    sure = merges.scores >= bar
    smaller, larger, scores = merges.smaller[sure], merges.larger[sure], merges.scores[sure]
    choice = np.arange(count, dtype=np.int32)
    choice[smaller] = larger
    go = (choice[choice[larger]] == larger) | (scores >= _CHAINS_FROM)
    if not go.any():  # A ring of three or more would wait for ever.
        go[scores.argmax()] = True
    joins = coo_array((go[go], (smaller[go], larger[go])), shape=(count, count))
    return np.asarray(connected_components(joins, directed=False)[1])


def best_merges(
    faces: Faces,
    partition: Partition,
    clusters: Clusters,
    collection: NDArray[np.float32],
    some: Numbers,
    judge: Judge,
    floor: float,
) -> Merges:
    """Those of `some` clusters, which are rising. `clusters` must describe them, and their candidates too."""
    given = clusters, np.array(collection), faces.mean_square, faces.scale.unit, floor

    def best_in(rows: slice) -> Merges:
        smaller, larger, features = pair_features(some[rows], *given)
        scores = in_a_crowd(judge(features, partition.labels, smaller, larger), len(faces.rows))
        best = np.lexsort((-scores, smaller))[np.flatnonzero(np.diff(smaller, prepend=-1))]
        return Merges(smaller[best], larger[best], scores[best])

    return Merges(*map(np.concatenate, zip(*in_stretches(len(some), best_in), strict=True)))
