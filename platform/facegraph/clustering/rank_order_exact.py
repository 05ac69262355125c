"""Merges clusters whose full rankings of each other agree, round after round.

The rank-order of Zhu, Wen and Sun. Two clusters are as far apart as their closest faces. The closest two always rank
each other first, so rank alone would merge everything: they must also be close for their neighbourhood, which is the
mean distance from their faces to those faces' k nearest. It holds all n² similarities, 0.9 GB at its limit.

Close means within `reach` times that distance. Lower it where strangers look alike, as profiles do.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import ALMOST_ONE, Clustering, Mask, accepted, joined, setting
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels

K = 20
K_CHOICES = (10, 20, 40)
MAX_FACES = 15_000

Matrix = NDArray[np.float32]

_BLOCK = 512


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float | None = None
    distance: float = setting(
        14.0, "Largest rank-order distance that merges two clusters.", low=2, high=50, choices=(6, 10, 14, 20)
    )
    reach: float = setting(
        1.0,
        "Largest gap between two clusters, as a share of their neighbourhood.",
        low=0,
        high=1000,
        choices=(0.8, 0.85, 0.9, 0.95, 1, 1.05),
    )


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    vectors = np.asarray(graph.vectors)
    closeness = vectors @ vectors.T
    floor = -2 if settings.threshold is None else min(settings.threshold, ALMOST_ONE)
    neighbourhood = _distance(graph.similarities).mean(axis=1)
    labels = np.arange(graph.n)
    while len(closeness) > 1:
        progress("cluster", graph.n - len(closeness), graph.n)
        # d(a, b) adds up distinct positions, so D is over the limit once either rank is, or a position is its square.
        lists = _lists(closeness, int(settings.distance**2) + 1)
        candidates = np.ascontiguousarray(lists[:, 1 : int(settings.distance) + 1])
        cosines = np.take_along_axis(closeness, candidates, axis=1)
        sizes, sums = np.bincount(labels), np.bincount(labels, neighbourhood)
        usual = (sums[:, None] + sums[candidates]) / (sizes[:, None] + sizes[candidates])
        merging = (cosines >= floor) & ((_distance(cosines) <= settings.reach * usual) | (cosines >= ALMOST_ONE))
        _keep_agreeing(lists, settings.distance, merging)
        if not merging.any():
            break
        groups = joined(candidates, merging)
        labels, closeness = groups[labels], _closest(closeness, groups)
    return Clustering(labels, accepted(graph, settings.threshold))


def _distance(cosines: Matrix) -> Matrix:
    return np.sqrt(np.maximum(2 - 2 * cosines, 0))


def _lists(closeness: Matrix, length: int) -> NDArray[np.int32]:
    """The start of each cluster's ranking, with the cluster itself at position 0."""
    np.fill_diagonal(closeness, 2)
    length = min(length, len(closeness))
    lists = np.empty((len(closeness), length), np.int32)
    for start in range(0, len(closeness), _BLOCK):
        block = -closeness[start : start + _BLOCK]
        nearest = np.sort(np.argpartition(block, length - 1)[:, :length])
        order = np.argsort(np.take_along_axis(block, nearest, axis=1), kind="stable")
        lists[start : start + _BLOCK] = np.take_along_axis(nearest, order, axis=1)
    return lists


@numba.njit(cache=True, nogil=True)
def _keep_agreeing(lists: NDArray[np.int32], distance: float, merging: Mask) -> None:
    n, length = lists.shape
    in_a, in_b = np.full(n, n * n), np.full(n, n * n)
    for a in range(n):
        for at in range(length):
            in_a[lists[a, at]] = at
        for rank in range(1, merging.shape[1] + 1):
            if not merging[a, rank - 1]:
                continue
            b, total = lists[a, rank], 0
            for at in range(length):
                in_b[lists[b, at]] = at
            for at in range(rank + 1):
                total += in_b[lists[a, at]]
            for at in range(min(in_b[a] + 1, length)):
                total += in_a[lists[b, at]]
            merging[a, rank - 1] = total <= distance * min(rank, in_b[a]) + 1e-9
            for at in range(length):
                in_b[lists[b, at]] = n * n
        for at in range(length):
            in_a[lists[a, at]] = n * n


@numba.njit(cache=True, nogil=True)
def _closest(closeness: Matrix, groups: Labels) -> Matrix:
    merged = np.full((groups.max() + 1, groups.max() + 1), -2, np.float32)
    for a in range(len(groups)):
        row = merged[groups[a]]
        for b in range(len(groups)):
            row[groups[b]] = max(row[groups[b]], closeness[a, b])
    return merged
