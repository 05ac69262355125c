"""What every method gives, and the graph operations that several of them share."""

from dataclasses import MISSING, dataclass, field
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from facegraph.clustering.registry import Choices, Hints
from facegraph.neighbours import FaceGraph, graph_of
from facegraph.neighbours.threads import map_in_threads
from facegraph.parts import Workshop, blocks
from facegraph.vectors import Labels, Vectors

Value = TypeVar("Value")
Mask = NDArray[np.bool_]
MAX_SEED = 2**31 - 1
ALMOST_ONE = 1 - 1e-6
"""Rounding leaves the cosine of two copies a little under 1, and a threshold of 1 should still join them."""
_BLOCK = 16_384


@dataclass(frozen=True)
class Clustering:
    labels: Labels  # (n,), numbered from 0
    used: Mask  # (n, k), the edges that the method accepted


@dataclass(frozen=True)
class Earlier:
    """What the last run found, for today's faces."""

    labels: Labels  # (n,), -1 for a new face
    bereft: Mask  # (n,), the faces whose cluster has lost a face
    relisted: Mask  # (n,), those whose list has lost one


def setting(
    default: Value, help: str, *, low: float | None = None, high: float | None = None, choices: Choices = ()
) -> Value:
    """A field of a method's Settings that users may change with --set. Tuning starts from its `choices`."""
    return field(default=default, metadata={"help": help, "low": low, "high": high, "choices": choices})


def clusters_setting(most: int) -> Any:
    def near_the_truth(hints: Hints) -> list[int]:
        return [min(max(round(hints.people * factor), 1), most) for factor in (0.25, 0.5, 0.75, 1, 1.5)]

    return setting(MISSING, "Number of clusters.", low=1, high=most, choices=near_the_truth)


def seed_setting() -> int:
    return setting(1, "Seed of the random choices.", low=0, high=MAX_SEED)


def accepted(graph: FaceGraph, threshold: float | None) -> Mask:
    """The edges at or over the threshold, or all of them."""
    if threshold is None:
        return np.ones(graph.neighbours.shape, bool)
    return np.asarray(graph.similarities >= min(threshold, ALMOST_ONE))


def within_clusters(graph: FaceGraph, labels: NDArray[np.integer], used: Mask, out: Mask | None = None) -> Mask:
    """Those of the used edges whose ends share a label. `used` may cover only the start of each list."""
    inside = np.zeros(graph.neighbours.shape, bool) if out is None else out
    k, narrow = used.shape[1], labels.astype(np.int32)
    for start in range(0, graph.n, _BLOCK):  # the labels of all neighbours at once are large
        rows = slice(start, start + _BLOCK)
        inside[rows, :k] = used[rows] & (narrow[graph.neighbours[rows, :k]] == narrow[rows, None])
    return inside


def kept_edges(shop: Workshop, labels: Labels, threshold: float | None, k: int) -> Mask:
    """`within_clusters` of the `accepted` edges among the first k of each of the workshop's lists."""
    graph = graph_of(shop)
    used, narrow = shop.array(graph.neighbours.shape, bool), labels.astype(np.int32)
    lists, least = (np.asarray(graph.neighbours), np.asarray(graph.similarities)), least_cosine(threshold)
    k = min(k, graph.k)
    map_in_threads(lambda rows: _mark(*lists, narrow, least, k, rows.start, rows.stop, used), blocks(graph.n, k))
    return used


def least_cosine(threshold: float | None) -> np.float32:
    """What an edge must reach to be `accepted`."""
    return np.float32(-np.inf if threshold is None else min(threshold, ALMOST_ONE))


def renumbered(labels: NDArray[np.integer]) -> Labels:
    """The same groups, numbered from 0 in order of first appearance."""
    if len(labels) and not 0 <= labels.min() <= labels.max() < 4 * len(labels):
        labels = np.unique(labels, return_inverse=True)[1]
    return _by_first_appearance(labels.astype(np.int64), int(labels.max(initial=0)) + 1)


def numbered_as_before(labels: Labels, before: Labels) -> Labels:
    """The same groups. One that is as it was keeps its number, and most others keep one. `before` is -1 if new."""
    old = np.flatnonzero(before >= 0)
    sizes = np.bincount(before[old])
    heir, numbers = np.zeros(len(sizes), np.int64), np.full(labels.max(initial=-1) + 1, -1)
    heir[before[old]] = labels[old]
    largest_last = np.argsort(sizes, kind="stable")[np.count_nonzero(sizes == 0) :]
    numbers[heir[largest_last]] = largest_last
    numbers[numbers < 0] = len(sizes) + np.arange(np.count_nonzero(numbers < 0))
    return numbers[labels]


def grouped(labels: NDArray[np.integer], count: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The faces in order of label, and where each label's faces start."""
    return _grouped(labels.astype(np.int32), count)


def close_components(graph: FaceGraph, threshold: float) -> Labels:
    """`components` of the edges at or over a threshold, which reads only the start of each list."""
    return renumbered(_close_roots(np.asarray(graph.neighbours), np.asarray(graph.similarities), np.float32(threshold)))


def components(graph: FaceGraph, used: Mask) -> Labels:
    """Join the two ends of each used edge, transitively."""
    return joined(np.asarray(graph.neighbours), used)


def joined(neighbours: NDArray[np.int32], used: Mask) -> Labels:
    return renumbered(_roots(neighbours, used))


def undirected(graph: FaceGraph, used: Mask) -> csr_array:
    """The symmetric (n, n) similarities of the used edges. An edge used from both its ends appears once a row."""
    starts, targets, weights = _both_ways(np.asarray(graph.neighbours), np.asarray(graph.similarities), used)
    if starts[-1] < 2**31:
        starts = starts.astype(np.int32)  # or scipy copies the targets to 64 bits
    return csr_array((weights, targets, starts), shape=(graph.n, graph.n))


@numba.njit(cache=True, nogil=True, fastmath=True)
def dot(a: Vectors, b: Vectors) -> float:
    total = np.float32(0)
    for at in range(len(a)):
        total += a[at] * b[at]
    return float(total)


@numba.njit(cache=True, nogil=True)
def find_root(parent: NDArray[np.int64], node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@numba.njit(cache=True, nogil=True)
def _mark(
    neighbours: NDArray[np.int32],
    similarities: NDArray[np.float32],
    labels: NDArray[np.int32],
    least: np.float32,
    k: int,
    first: int,
    last: int,
    used: Mask,
) -> None:
    for face in range(first, last):
        for rank in range(k):
            used[face, rank] = (similarities[face, rank] >= least) & (labels[neighbours[face, rank]] == labels[face])


@numba.njit(cache=True, nogil=True)
def _by_first_appearance(labels: Labels, bound: int) -> Labels:
    """In place."""
    numbers, count = np.full(bound, -1, np.int32), 0
    for face, label in enumerate(labels):
        if numbers[label] < 0:
            numbers[label] = count
            count += 1
        labels[face] = numbers[label]
    return labels


@numba.njit(cache=True, nogil=True)
def _grouped(labels: NDArray[np.int32], count: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    starts, members = np.zeros(count + 2, np.int64), np.empty(len(labels), np.int32)
    for label in labels:
        starts[label + 2] += 1
    for label in range(count):
        starts[label + 2] += starts[label + 1]
    for face, label in enumerate(labels):
        members[starts[label + 1]] = face
        starts[label + 1] += 1
    return members, starts[:-1]


@numba.njit(cache=True, nogil=True)
def _close_roots(neighbours: NDArray[np.int32], similarities: NDArray[np.float32], least: np.float32) -> Labels:
    n, k = neighbours.shape
    parent = np.arange(n)
    for face in range(n):
        for rank in range(k):
            if similarities[face, rank] < least:
                break
            a, b = find_root(parent, face), find_root(parent, int(neighbours[face, rank]))
            parent[max(a, b)] = min(a, b)
    for face in range(n):
        parent[face] = find_root(parent, face)
    return parent


@numba.njit(cache=True, nogil=True)
def _roots(neighbours: NDArray[np.int32], used: Mask) -> Labels:
    n, k = neighbours.shape
    parent = np.arange(n)
    for face in range(n):
        for rank in range(k):
            if used[face, rank]:
                a, b = find_root(parent, face), find_root(parent, int(neighbours[face, rank]))
                parent[max(a, b)] = min(a, b)
    for face in range(n):
        parent[face] = find_root(parent, face)
    return parent


@numba.njit(cache=True, nogil=True)
def _both_ways(
    neighbours: NDArray[np.int32], similarities: NDArray[np.float32], used: Mask
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
    n, k = neighbours.shape
    starts = np.zeros(n + 1, np.int64)
    for face in range(n):
        for rank in range(k):
            if used[face, rank]:
                starts[face + 1] += 1
                starts[neighbours[face, rank] + 1] += 1
    starts = np.cumsum(starts)
    targets, weights = np.empty(starts[n], np.int32), np.empty(starts[n], np.float32)
    ends = starts[:n].copy()
    for face in range(n):
        for rank in range(k):
            if used[face, rank]:
                other = neighbours[face, rank]
                targets[ends[face]], weights[ends[face]] = other, similarities[face, rank]
                targets[ends[other]], weights[ends[other]] = face, similarities[face, rank]
                ends[face] += 1
                ends[other] += 1

    # Mutual edges are now there twice. Squeezing them out in place spares a second copy of the graph.
    seen_in = np.full(n, -1, np.int32)
    kept = 0
    for face in range(n):
        first, starts[face] = starts[face], kept
        for at in range(first, ends[face]):
            if seen_in[targets[at]] != face:
                seen_in[targets[at]] = face
                targets[kept], weights[kept] = targets[at], weights[at]
                kept += 1
    starts[n] = kept
    return starts, targets[:kept], weights[:kept]
