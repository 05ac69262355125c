"""Sums the faces' neighbour lists into each cluster's few best-linked other clusters."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

CANDIDATES = 10
# A listed neighbour counts for less the further down it stands. OUT and IN go by its place in the whole list, and the
# OPEN pair by its place among the faces outside the lister's own cluster.
OUT, IN, OPEN_OUT, OPEN_IN, CLOSEST = range(5)


class Lists(NamedTuple):
    """The neighbour lists, readable in both directions."""

    neighbours: NDArray[np.int32]  # (n, k); -1 is a hole
    similarities: NDArray[np.float32]
    listed_from: NDArray[np.int64]  # (n + 1,) where each face's stretch of the next two arrays starts
    lister: NDArray[np.int32]  # a face that lists it
    position: NDArray[np.uint8]  # and where


class Links(NamedTuple):
    others: NDArray[np.int32]  # (clusters, CANDIDATES), best linked first; -1 pads
    strength: NDArray[np.float32]  # (clusters, CANDIDATES, 5)
    leaving: NDArray[np.float32]  # (clusters,) OUT summed over all other clusters


def both_ways(neighbours: NDArray[np.int32], similarities: NDArray[np.float32]) -> Lists:
    neighbours, similarities = np.ascontiguousarray(neighbours), np.ascontiguousarray(similarities)
    return Lists(neighbours, similarities, *_reverse(neighbours))


@njit(cache=True, nogil=True)
def _reverse(neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n, k = neighbours.shape
    starts = np.zeros(n + 1, np.int64)
    for face in range(n):
        for other in neighbours[face]:
            if other >= 0:
                starts[other + 1] += 1
    for face in range(n):
        starts[face + 1] += starts[face]
    free = starts.copy()
    lister, position = np.empty(starts[n], np.int32), np.empty(starts[n], np.uint8)
    for face in range(n):
        for place in range(k):
            other = neighbours[face, place]
            if other >= 0:
                lister[free[other]], position[free[other]] = face, place
                free[other] += 1
    return starts, lister, position


@njit(cache=True, nogil=True)
def open_places(neighbours: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each listed face's place among those outside the lister's cluster."""
    places = np.empty(neighbours.shape, np.uint8)
    for face in range(len(neighbours)):
        outside = 0
        for place in range(neighbours.shape[1]):
            other = neighbours[face, place]
            places[face, place] = outside
            outside += other >= 0 and labels[other] != labels[face]
    return places


@njit(cache=True, nogil=True)
def sum_links(
    first: int,
    last: int,
    lists: Lists,
    places: np.ndarray,
    labels: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    links: Links,
) -> None:
    """Fill in `links` for the clusters from `first` up to `last`."""
    neighbours, similarities, listed_from, lister, position = lists
    count = len(starts) - 1
    weight = np.empty(256, np.float32)
    for place in range(256):
        weight[place] = 3 / (3 + place)
    slot_of = np.full(count, -1, np.int32)
    touched = np.empty(count, np.int32)
    sums = np.empty((count, 5), np.float32)
    best, totals = np.empty(CANDIDATES + 1, np.int32), np.empty(CANDIDATES + 1, np.float32)
    k = neighbours.shape[1]
    for cluster in range(first, last):
        slots = 0
        for face in members[starts[cluster] : starts[cluster + 1]]:
            for step in range(k + listed_from[face + 1] - listed_from[face]):
                if step < k:
                    source, place, other, way = face, step, neighbours[face, step], OUT
                else:
                    entry = listed_from[face] + step - k
                    source, place, other, way = lister[entry], position[entry], lister[entry], IN
                if other < 0 or labels[other] == cluster:
                    continue
                slot = slot_of[labels[other]]
                if slot < 0:
                    slot = slots
                    slots += 1
                    slot_of[labels[other]], touched[slot] = slot, labels[other]
                    for column in range(4):
                        sums[slot, column] = 0
                    sums[slot, CLOSEST] = -1
                sums[slot, way] += weight[place]
                sums[slot, way + OPEN_OUT] += weight[places[source, place]]
                if way == OUT:
                    sums[slot, CLOSEST] = max(sums[slot, CLOSEST], similarities[face, place])
        kept = 0
        for slot in range(slots):
            slot_of[touched[slot]] = -1
            links.leaving[cluster] += sums[slot, OUT]
            total = sums[slot, OUT] + sums[slot, IN] + sums[slot, OPEN_OUT] + sums[slot, OPEN_IN]
            at = kept
            while at > 0 and totals[at - 1] < total:
                best[at], totals[at] = best[at - 1], totals[at - 1]
                at -= 1
            best[at], totals[at] = slot, total
            kept = min(kept + 1, CANDIDATES)
        for at in range(kept):
            links.others[cluster, at] = touched[best[at]]
            for column in range(5):
                links.strength[cluster, at, column] = sums[best[at], column]
