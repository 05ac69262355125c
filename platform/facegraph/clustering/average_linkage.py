"""Merges neighbouring clusters while the mean similarity between their faces is at or over the threshold.

The mean is over all pairs, as the product of the clusters' sums. Only clusters that share an edge are compared, by the
nearest-neighbour chain, so the cost is linear. scikit-learn's version for graphs averages only the listed edges, and is
quadratic on a graph in pieces.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import ALMOST_ONE, Clustering, accepted, dot, find_root, renumbered, undirected
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels, Vectors, read_only

K = 50

_Edges = NDArray[np.integer]


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    used = accepted(graph, settings.threshold)
    edges = undirected(graph, used)
    starts, targets = edges.indptr.astype(np.int64), edges.indices
    del edges
    following = np.arange(1, len(targets) + 1, dtype=targets.dtype)
    roots = _merge(read_only(graph.vectors), starts, targets, following, min(settings.threshold, ALMOST_ONE))
    return Clustering(renumbered(roots), used)


@numba.njit(cache=True, nogil=True)
def _merge(vectors: Vectors, starts: Labels, targets: _Edges, following: _Edges, threshold: float) -> Labels:
    """A cluster's edges are a list of `degree` entries of `targets`, from `head` to `tail` by way of `following`."""
    n, dimension = vectors.shape
    head, tail, degree = starts[:-1].copy(), starts[1:] - 1, starts[1:] - starts[:-1]
    parent, size = np.arange(n), np.ones(n)
    sums = np.empty((n // 2 + 1, dimension), np.float32)  # a single face is its own sum, and two open a slot
    slot, slots = np.full(n, -1), 0
    chain, in_chain, length = np.empty(n, np.int64), np.zeros(n, np.bool_), 0
    seen, visit = np.zeros(n, np.int64), 0

    def total(cluster: int) -> Vectors:
        row: Vectors = vectors[cluster] if slot[cluster] < 0 else sums[slot[cluster]]
        return row

    face = 0
    while face < n:
        if length == 0:
            chain[0], length = find_root(parent, face), 1
        a = chain[length - 1]
        in_chain[a] = True
        before = chain[length - 2] if length > 1 else -1

        # Find the nearest, and drop the edges that earlier merges made inner or repeated.
        visit += 1
        seen[a] = visit
        b, best, kept, edge, mine = -1, -2.0, 0, head[a], total(a)
        for _ in range(degree[a]):
            other = find_root(parent, int(np.int64(targets[edge])))
            if seen[other] != visit:
                seen[other] = visit
                if kept:
                    following[tail[a]] = edge
                else:
                    head[a] = edge
                tail[a] = edge
                kept += 1
                mean = dot(mine, total(other)) / (size[a] * size[other])
                if mean > best or (mean == best and other == before):
                    b, best = other, mean
            edge = following[edge]
        degree[a] = kept

        if best < threshold:
            in_chain[a] = False
            length -= 1
            face += length == 0
        elif not in_chain[b]:
            chain[length] = b
            length += 1
        else:
            # Short lists can leave `b` further down the chain than the one before, so unwind as far as it.
            while in_chain[b]:
                length -= 1
                in_chain[chain[length]] = False
            if size[a] < size[b]:
                a, b = b, a
            mine, theirs = total(a), total(b)
            if slot[a] < 0:
                slot[a] = slots
                slots += 1
            for at in range(dimension):
                sums[slot[a], at] = mine[at] + theirs[at]
            following[tail[a]], tail[a] = head[b], tail[b]
            parent[b], size[a], degree[a] = a, size[a] + size[b], degree[a] + degree[b]

    for face in range(n):
        parent[face] = find_root(parent, face)
    return parent
