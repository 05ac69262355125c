"""Joins faces whose neighbour lists agree, so it needs no threshold on similarity.

The approximate rank-order of Otto, Wang and Jain, "Clustering Millions of Faces by Identity". It takes at most k²
steps a face, and little memory beyond the lists.

Two faces of a person with many more than k faces have lists that differ, so the published form leaves that person in
pieces, and a k large enough to mend it chains strangers. A piece shows itself by lists that are full of one other
cluster, and a second step lets that cluster absorb it, if it lists a face of the piece in return.

Lists much longer than a person's faces agree among strangers too. So unless `distance` is given, the lists are cut to
suit the collection's identities, and get a floor.

`absorb` is the share of a piece's lists that the cluster must fill. It defaults to 1 − 3 × `distance`, and no less than
0.65; `absorb=1` is the published form. If you give `distance`, choose k too: 50 suits a large collection of mixed
sizes, and 10 one where everyone has about ten faces.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import (
    Clustering,
    Earlier,
    Mask,
    accepted,
    joined,
    least_cosine,
    setting,
    within_clusters,
)
from facegraph.clustering.likeness import Calibration
from facegraph.neighbours import FaceGraph, graph_of
from facegraph.neighbours.threads import map_in_threads, thread_count
from facegraph.parts import Made, Workshop, span
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 50
STARTS_AFRESH = True
K_CHOICES = (5, 10, 15, 20, 30, 50, 80, 120, 200)

_MOST_ROUNDS = 20
_DISTANCE, _FLOOR_REACH = 0.3, 1.1
_LEAST_K, _K_PER_ROOT_OF_SIZE = 5, 3.3


@dataclass(frozen=True, kw_only=True)
class Settings:
    calibration: Calibration
    threshold: float | None = None
    distance: float | None = setting(
        None,
        "Largest rank-order distance that joins two faces. Without it, k and the floor follow the collection.",
        low=0,
        choices=(0, 0.15, 0.3, 0.6, 0.9, 1.3),
    )
    absorb: float | None = setting(
        None,
        "Share of a cluster's lists that another must fill to absorb it; 1 is as published.",
        low=0.5,
        high=1,
        choices=(0.5, 0.65, 0.8, 1),
    )


class _Rules(NamedTuple):
    k: int
    threshold: float | None
    distance: float
    absorb: float


def _rules(graph: FaceGraph, settings: Settings) -> _Rules:
    k, floor, distance = graph.k, settings.threshold, settings.distance
    if distance is None:
        calibration, distance = settings.calibration, _DISTANCE
        k = min(k, max(round(_K_PER_ROOT_OF_SIZE * calibration.large_identity**0.5), _LEAST_K))
        floor = 1 - _FLOOR_REACH * (1 - calibration.threshold) if floor is None else floor
    # A distance that forgives no disagreement between lists should absorb nothing either.
    return _Rules(k, floor, distance, max(1 - 3 * distance, 0.65) if settings.absorb is None else settings.absorb)


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    rules = _rules(graph, settings)
    cut = graph.nearest(rules.k)
    neighbours, used = np.ascontiguousarray(cut.neighbours), accepted(cut, rules.threshold)
    _keep_agreeing(neighbours, rules.distance, 0, used, np.zeros(graph.n, np.uint16))
    labels = _joined_and_absorbed(cut, neighbours, rules, used)
    return Clustering(labels, np.pad(used, ((0, 0), (0, graph.k - cut.k))))


def cluster_in_parts(shop: Workshop, graph: FaceGraph, settings: Settings, earlier: Earlier | None) -> Clustering:
    """The same, whatever the parts and whatever came `earlier`: an edge is judged by its two ends' lists alone."""
    rules = _rules(graph, settings)
    graph, how = graph.nearest(rules.k), {"k": rules.k, "threshold": rules.threshold, "distance": rules.distance}
    agreeing = shop.gather("method-agreeing", _agreeing, shop.parts(), graph.n, **how)["used"]
    whole = graph_of(shop)
    used = shop.array(whole.neighbours.shape, bool)
    used[:, : graph.k] = agreeing
    labels = _joined_and_absorbed(graph, np.asarray(graph.neighbours), rules, used[:, : graph.k])
    return Clustering(labels, within_clusters(whole, labels, used, out=used))


def _agreeing(shop: Workshop, part: int, k: int, threshold: float | None, distance: float) -> Made:
    shop.progress("cluster", 0, 1)
    graph = graph_of(shop).nearest(k)
    rows, threads = span(graph.n, shop.parts(), part), thread_count()
    used = graph.similarities[rows] >= least_cosine(threshold)

    def judge(some: slice) -> None:
        _keep_agreeing(graph.neighbours, distance, rows.start + some.start, used[some], shop.array(graph.n, np.uint16))

    map_in_threads(judge, [span(len(used), threads, thread) for thread in range(threads)])
    return {"used": used}


def _joined_and_absorbed(graph: FaceGraph, neighbours: NDArray[np.int32], rules: _Rules, used: Mask) -> Labels:
    allowed = np.asarray(graph.similarities), least_cosine(rules.threshold)
    labels = joined(neighbours, used)
    for _ in range(_MOST_ROUNDS):
        if not _absorb(neighbours, *allowed, labels, rules.absorb * graph.k * np.bincount(labels) + 1e-6, used):
            break
        labels = joined(neighbours, used)
    return labels


@numba.njit(cache=True, nogil=True)
def _absorb(
    neighbours: NDArray[np.int32],
    similarities: NDArray[np.float32],
    least: np.float32,
    labels: Labels,
    needed: NDArray[np.float64],
    used: Mask,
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
            allowed = similarities[face, rank] >= least
            if guest != own and host[guest] == own and entries[guest] > needed[guest] and allowed:
                used[face, rank] = absorbed = True
    return absorbed


@numba.njit(cache=True, nogil=True)
def _keep_agreeing(
    neighbours: NDArray[np.int32], distance: float, first: int, used: Mask, position: NDArray[np.uint16]
) -> None:
    """Clear each used edge whose rank-order distance is over the limit. `used` is for the faces from `first` on.

    `position` comes as zeros. It has each face's place in the list at hand, counted back from the end, or 0.
    """
    k = neighbours.shape[1]
    limit = distance + 1e-9  # 0.6 * 5 must admit 3
    for row in range(len(used)):
        a = first + row
        position[a] = k + 1
        for rank in range(k):
            position[neighbours[a, rank]] = k - rank
        for rank in range(k):
            if not used[row, rank]:
                continue
            b, b_in_a, a_in_b = neighbours[a, rank], rank + 1, k + 1
            missing_from_a, missing_from_b = 0, rank
            for at in range(k):
                place = k + 1 - int(position[neighbours[b, at]])
                if place == 0:
                    a_in_b = at + 1
                elif place < b_in_a:
                    missing_from_b -= 1
                elif place > k and a_in_b > k:
                    missing_from_a += 1
                    if missing_from_a > limit * b_in_a:
                        break
            used[row, rank] = missing_from_a + missing_from_b <= limit * min(b_in_a, a_in_b)
        position[a] = 0
        for rank in range(k):
            position[neighbours[a, rank]] = 0
