"""Sums the faces' neighbour lists into each cluster's few best-linked other clusters."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

CANDIDATES = 10
# A listed neighbour counts for less the further down it stands. OUT and IN go by its place in the whole list, and the
# OPEN pair by its place among the faces outside the lister's own cluster.
OUT, IN, OPEN_OUT, OPEN_IN, CLOSEST = range(5)
_WEIGHT = (3 / (3 + np.arange(256))).astype(np.float32)


class Leaving(NamedTuple):
    """The listed neighbours outside each face's own cluster. Clusters only grow, so each round has fewer to read."""

    counts: NDArray[np.uint8]  # (n,) how much of each row is in use
    others: NDArray[np.int32]  # (n, k) the neighbour's cluster
    places: NDArray[np.uint8]  # (n, k) its place in the whole list


class Arriving(NamedTuple):
    """The same edges, grouped by the cluster that they reach."""

    starts: NDArray[np.int64]  # (clusters + 1,)
    edges: NDArray[np.int64]  # the lister's cluster, then a byte each for the place and the open place


class Links(NamedTuple):
    others: NDArray[np.int32]  # (clusters, CANDIDATES), best linked first; -1 pads
    strength: NDArray[np.float32]  # (clusters, CANDIDATES, 5)
    leaving: NDArray[np.float32]  # (clusters,) OUT summed over all other clusters


def all_leaving(neighbours: NDArray[np.int32]) -> Leaving:
    """With each face alone. A short list is padded with -1."""
    n, k = neighbours.shape
    counts = (neighbours >= 0).sum(axis=1, dtype=np.uint8)
    return Leaving(counts, neighbours.copy(), np.tile(np.arange(k, dtype=np.uint8), (n, 1)))


@njit(cache=True, nogil=True)
def drop_inner(leaving: Leaving, numbers: np.ndarray, labels: np.ndarray) -> None:
    """Follow a round of merges, in place. `numbers` has each old cluster's new number, and `labels` each face's."""
    counts, others, places = leaving
    for face in range(len(counts)):
        kept = 0
        for at in range(counts[face]):
            other = numbers[others[face, at]]
            others[face, kept], places[face, kept] = other, places[face, at]
            kept += other != labels[face]
        counts[face] = kept


@njit(cache=True, nogil=True)
def reverse(leaving: Leaving, labels: np.ndarray, count: int) -> Arriving:
    counts, others, places = leaving
    starts = np.zeros(count + 1, np.int64)
    for face in range(len(counts)):
        for at in range(counts[face]):
            starts[others[face, at] + 1] += 1
    for cluster in range(count):
        starts[cluster + 1] += starts[cluster]
    free, edges = starts.copy(), np.empty(starts[count], np.int64)
    for face in range(len(counts)):
        for at in range(counts[face]):
            other = others[face, at]
            edges[free[other]] = np.int64(labels[face]) << 16 | np.int64(places[face, at]) << 8 | at
            free[other] += 1
    return Arriving(starts, edges)


@njit(cache=True, nogil=True)
def sum_links(
    first: int,
    last: int,
    leaving: Leaving,
    arriving: Arriving,
    similarities: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    links: Links,
) -> None:
    """Fill in `links` for the clusters from `first` up to `last`."""
    (counts, others, places), (arrivals, edges), (candidates, strength, all_out) = leaving, arriving, links
    count = len(starts) - 1
    slot_of, touched = np.full(count, -1, np.int32), np.empty(count, np.int32)
    sums = np.zeros((count, 5), np.float32)
    best, totals = np.empty(CANDIDATES + 1, np.int32), np.empty(CANDIDATES + 1, np.float32)
    for cluster in range(first, last):
        slots = 0
        for member in range(starts[cluster], starts[cluster + 1]):
            face = members[member]
            for at in range(counts[face]):
                other, place = others[face, at], places[face, at]
                if slot_of[other] < 0:
                    slot_of[other], touched[slots], sums[slots, CLOSEST] = slots, other, -1
                    slots += 1
                slot = slot_of[other]
                sums[slot, OUT] += _WEIGHT[place]
                sums[slot, OPEN_OUT] += _WEIGHT[at]
                sums[slot, CLOSEST] = max(sums[slot, CLOSEST], similarities[face, place])
        for at in range(arrivals[cluster], arrivals[cluster + 1]):
            other = edges[at] >> 16
            if slot_of[other] < 0:
                slot_of[other], touched[slots], sums[slots, CLOSEST] = slots, other, -1
                slots += 1
            sums[slot_of[other], IN] += _WEIGHT[edges[at] >> 8 & 255]
            sums[slot_of[other], OPEN_IN] += _WEIGHT[edges[at] & 255]

        kept = 0
        for slot in range(slots):
            slot_of[touched[slot]] = -1
            all_out[cluster] += sums[slot, OUT]
            total = sums[slot, OUT] + sums[slot, IN] + sums[slot, OPEN_OUT] + sums[slot, OPEN_IN]
            at = kept
            while at > 0 and totals[at - 1] < total:
                best[at], totals[at] = best[at - 1], totals[at - 1]
                at -= 1
            best[at], totals[at] = slot, total
            kept = min(kept + 1, CANDIDATES)
        for at in range(kept):
            candidates[cluster, at] = touched[best[at]]
            for column in range(5):
                strength[cluster, at, column] = sums[best[at], column]
        sums[:slots] = 0
