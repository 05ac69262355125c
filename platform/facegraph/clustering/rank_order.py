"""Joins faces whose neighbour lists agree, so it needs no threshold on similarity.

The approximate rank-order of Otto, Wang and Jain, "Clustering Millions of Faces by Identity". It takes at most k²
steps a face, and little memory beyond the lists.

Two faces of a person with many more than k faces have lists that differ, so the published form leaves that person in
pieces, and a k large enough to mend it chains strangers. A piece shows itself by lists that are full of one other
cluster, and a second step lets that cluster absorb it, if it lists a face of the piece in return.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import Clustering, Mask, accepted, joined, setting
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 50
K_CHOICES = (5, 10, 15, 20, 30, 50, 80, 120, 200)

_MOST_ROUNDS = 20


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float | None = None
    distance: float = setting(
        0.15, "Largest rank-order distance that joins two faces.", low=0, choices=(0, 0.15, 0.3, 0.6, 0.9, 1.3)
    )
    absorb: float | None = setting(
        None,
        "Share of a cluster's lists that another must fill to absorb it; 1 is as published.",
        low=0.5,
        high=1,
        choices=(0.5, 0.65, 0.8, 1),
    )


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    neighbours, allowed = np.ascontiguousarray(graph.neighbours), accepted(graph, settings.threshold)
    used = allowed.copy()
    _keep_agreeing(neighbours, settings.distance, used)
    labels = joined(neighbours, used)
    # A distance that forgives no disagreement between lists should absorb nothing either.
    share = max(1 - 3 * settings.distance, 0.65) if settings.absorb is None else settings.absorb
    for _ in range(_MOST_ROUNDS):
        if not _absorb(neighbours, allowed, labels, share * graph.k * np.bincount(labels) + 1e-6, used):
            break
        labels = joined(neighbours, used)
    return Clustering(labels, used)


@numba.njit(cache=True, nogil=True)
def _absorb(
    neighbours: NDArray[np.int32], allowed: Mask, labels: Labels, needed: NDArray[np.float64], used: Mask
) -> bool:
    """Use the edges into a cluster from one that has over `needed` entries in its lists. Says if there were any."""
    n, k = neighbours.shape
    # Only a majority can be enough, and Boyer and Moore's vote finds one without a table of counts.
    host, lead = np.full(len(needed), -1), np.zeros(len(needed), np.int64)
    for face in range(n):
        own = labels[face]
        for rank in range(k):
            other = labels[neighbours[face, rank]]
            if lead[own] == 0:
                host[own] = other
            lead[own] += 1 if other == host[own] else -1
    entries = np.zeros(len(needed), np.int64)
    for face in range(n):
        for rank in range(k):
            entries[labels[face]] += labels[neighbours[face, rank]] == host[labels[face]]
    absorbed = False
    for face in range(n):
        own = labels[face]
        for rank in range(k):
            guest = labels[neighbours[face, rank]]
            if guest != own and host[guest] == own and entries[guest] > needed[guest] and allowed[face, rank]:
                used[face, rank] = absorbed = True
    return absorbed


@numba.njit(cache=True, nogil=True)
def _keep_agreeing(neighbours: NDArray[np.int32], distance: float, used: Mask) -> None:
    """Clear each used edge whose rank-order distance is over the limit."""
    n, k = neighbours.shape
    limit = distance + 1e-9  # 0.6 * 5 must admit 3
    position = np.full(n, k + 1, np.int32)  # in the list of the face at hand
    for a in range(n):
        position[a] = 0
        for rank in range(k):
            position[neighbours[a, rank]] = rank + 1
        for rank in range(k):
            if not used[a, rank]:
                continue
            b, b_in_a, a_in_b = neighbours[a, rank], rank + 1, k + 1
            missing_from_a, missing_from_b = 0, rank
            for at in range(k):
                place = position[neighbours[b, at]]
                if place == 0:
                    a_in_b = at + 1
                elif place < b_in_a:
                    missing_from_b -= 1
                elif place > k and a_in_b > k:
                    missing_from_a += 1
                    if missing_from_a > limit * b_in_a:
                        break
            used[a, rank] = missing_from_a + missing_from_b <= limit * min(b_in_a, a_in_b)
        position[a] = k + 1
        for rank in range(k):
            position[neighbours[a, rank]] = k + 1
