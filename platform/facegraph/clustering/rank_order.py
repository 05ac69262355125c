"""Joins faces whose neighbour lists agree, so it needs no threshold on similarity.

The approximate rank-order of Otto, Wang and Jain, "Clustering Millions of Faces by Identity". It takes at most k²
steps a face, and no memory beyond the lists.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import Clustering, Mask, accepted, components, setting
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent

K = 50


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float | None = None
    distance: float = setting(0.15, "Largest rank-order distance that joins two faces.", low=0)


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    used = accepted(graph, settings.threshold)
    _keep_agreeing(np.ascontiguousarray(graph.neighbours), settings.distance, used)
    return Clustering(components(graph, used), used)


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
