"""Lets each face take the label that weighs most among its neighbours, round after round.

After Biemann, with the merge step of "Effective and Generalizable Graph-Based Clustering for Faces in the Wild".

In an unlucky visiting order, one label floods two large people. So a cluster of more than 16 faces is parted wherever
any of five orders parts it, and then left to settle; `tries=1` is the published form. The merge step reads weights as
similarities. It is off by default, because it lowers the scores.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facegraph.clustering.base import (
    Clustering,
    Earlier,
    accepted,
    kept_edges,
    renumbered,
    seed_setting,
    setting,
    undirected,
)
from facegraph.clustering.pieces import Pieces
from facegraph.neighbours import FaceGraph
from facegraph.parts import Workshop
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 100

_SMALL = 16  # a cluster up to this size is no flood, and parting it would only lose recall


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float
    merge: bool = setting(
        False, "Merge clusters that are well connected, by a second pass over them.", choices=(False, True)
    )
    tries: int = setting(5, "Visiting orders that must agree on a large cluster; 1 is as published.", low=1, high=100)
    rounds: int = setting(50, "Most passes over the faces; it stops sooner once settled.", low=1, high=1000)
    seed: int = seed_setting()


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    # A neighbour with a negative cosine would vote against its own label.
    used = accepted(graph, max(settings.threshold, 1e-6))
    edges, rng = undirected(graph, used), np.random.default_rng(settings.seed)
    labels = whisper(edges, settings.rounds, rng)
    if settings.tries > 1:
        labels = whisper(edges, settings.rounds, rng, _agreed(edges, labels, settings, rng))
    if settings.merge:
        labels = whisper(cluster_edges(edges, labels), settings.rounds, rng)[labels]
    return Clustering(labels, used)


def cluster_in_parts(shop: Workshop, graph: FaceGraph, settings: Settings, earlier: Earlier | None) -> Clustering:
    labels, _ = Pieces(shop, graph, "chinese-whispers", settings).cluster(earlier)
    return Clustering(labels, kept_edges(shop, labels, max(settings.threshold, 1e-6), graph.k))


def _agreed(edges: csr_array, labels: Labels, settings: Settings, rng: np.random.Generator) -> Labels:
    """Part the large clusters wherever another try does, since in an unlucky order one label floods two people."""
    large = np.bincount(labels)[labels] > _SMALL
    for _ in range(settings.tries - 1):
        labels = renumbered(labels * len(labels) + np.where(large, whisper(edges, settings.rounds, rng), 0))
    return labels


def cluster_edges(edges: csr_array, labels: Labels) -> csr_array:
    """The graph of clusters that the merge step works on. Weights are read as similarities."""
    count = labels.max() + 1
    here, there = np.repeat(labels.astype(np.int32), np.diff(edges.indptr)), labels.astype(np.int32)[edges.indices]
    inner = here == there
    owners, weights = here[inner], edges.data[inner]
    inner_edges = np.bincount(owners, minlength=count)
    mean = np.bincount(owners, weights, count) / np.maximum(inner_edges, 1)
    lowest = np.where(inner_edges > 0, np.inf, 0).astype(np.float32)  # with no inner edge, a cluster sets no bound
    np.minimum.at(lowest, owners, weights)

    here, there, weights = here[~inner], there[~inner], edges.data[~inner]
    strong = weights >= np.minimum(lowest[here], lowest[there])
    between = csr_array((weights[strong].astype(float), (here[strong], there[strong])), shape=(count, count)).tocoo()
    close = between.data >= np.minimum(mean[between.row], mean[between.col])
    return csr_array((between.data[close], (between.row[close], between.col[close])), shape=(count, count))


def whisper(edges: csr_array, rounds: int, rng: np.random.Generator, start: Labels | None = None) -> Labels:
    """Label the nodes of a symmetric graph with positive weights. Without `start`, each begins with its own label."""
    n = edges.shape[0]
    labels, unsettled = np.arange(n) if start is None else start.copy(), np.ones(n, bool)
    for _ in range(rounds):
        if not _round(edges.indptr, edges.indices, edges.data, rng.permutation(n), rng.random(n), labels, unsettled):
            break
    return renumbered(labels)


@numba.njit(cache=True, nogil=True)
def _round(
    starts: NDArray[np.integer],
    targets: NDArray[np.integer],
    weights: NDArray[np.floating],
    order: NDArray[np.int64],
    luck: NDArray[np.float64],
    labels: Labels,
    unsettled: NDArray[np.bool_],
) -> bool:
    """Visit each node once, and say whether a label changed. `luck` picks among tied labels, in rising order."""
    votes = np.zeros(len(labels))
    voted = np.empty(len(labels), np.int64)
    changed = False
    for node in order:
        # With the same neighbours' labels and no tie, a node would only choose as it did before.
        if not unsettled[node] or starts[node] == starts[node + 1]:
            continue
        count, best = 0, 0.0
        for at in range(starts[node], starts[node + 1]):
            label = labels[targets[at]]
            if votes[label] == 0:
                voted[count] = label
                count += 1
            votes[label] += weights[at]
            best = max(best, votes[label])
        ties = 0
        for label in voted[:count]:
            if votes[label] == best:
                voted[ties] = label
                ties += 1
            votes[label] = 0
        winner = voted[0] if ties == 1 else np.sort(voted[:ties])[int(luck[node] * ties)]
        unsettled[node] = ties > 1
        if winner != labels[node]:
            labels[node] = winner
            changed = True
            for at in range(starts[node], starts[node + 1]):
                unsettled[targets[at]] = True
    return changed
