"""Lets each face take the label that weighs most among its neighbours, round after round.

After Biemann, with the merge step of "Effective and Generalizable Graph-Based Clustering for Faces in the Wild".
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facegraph.clustering.base import Clustering, accepted, renumbered, seed_setting, setting, undirected
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 80


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float
    rounds: int = setting(50, "Most passes over the faces; it stops sooner once settled.", low=1, high=1000)
    seed: int = seed_setting()


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    # A neighbour with a negative cosine would vote against its own label.
    used = accepted(graph, max(settings.threshold, 1e-6))
    labels = whisper(undirected(graph, used), settings.rounds, np.random.default_rng(settings.seed))
    return Clustering(labels, used)


def whisper(edges: csr_array, rounds: int, rng: np.random.Generator) -> Labels:
    """Label the nodes of a symmetric graph with positive weights."""
    n = edges.shape[0]
    labels, unsettled = np.arange(n), np.ones(n, bool)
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
