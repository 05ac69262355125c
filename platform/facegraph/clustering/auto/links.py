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


class Arriving(NamedTuple):
    """Who lists each face, and at which place. It may also hold edges that have since come to lie inside a cluster."""

    starts: NDArray[np.int64]  # (n + 1,)
    listers: NDArray[np.int32]
    places: NDArray[np.uint8]


class Links(NamedTuple):
    others: NDArray[np.int32]  # (clusters, CANDIDATES), best linked first; -1 pads
    strength: NDArray[np.float32]  # (clusters, CANDIDATES, 5)
    leaving: NDArray[np.float32]  # (clusters,) OUT summed over all other clusters


@njit(cache=True, nogil=True)
def _ones(bits: int) -> int:
    count = 0
    while bits:  # the compiler knows this loop, and makes one instruction of it
        bits &= bits - 1
        count += 1
    return count


@njit(cache=True, nogil=True)
def _lowest(bits: int) -> int:
    return _ones((bits - 1) & ~bits)


@njit(cache=True, nogil=True)
def all_leaving(neighbours: np.ndarray) -> np.ndarray:
    """A bit for each place in a face's list that holds a face of another cluster, with each face alone."""
    leaving = np.empty(len(neighbours), np.int64)
    for face in range(len(neighbours)):
        count = neighbours.shape[1]
        while count and neighbours[face, count - 1] < 0:
            count -= 1
        leaving[face] = (1 << count) - 1
    return leaving


@njit(cache=True, nogil=True)
def drop_inner(first: int, last: int, neighbours: np.ndarray, labels: np.ndarray, leaving: np.ndarray) -> None:
    """Follow a round of merges, in place. Clusters only grow, so each round has fewer edges to read."""
    for face in range(first, last):
        bits, inner = leaving[face], 0
        while bits:
            place = _lowest(bits)
            bits &= bits - 1
            inner |= int(labels[neighbours[face, place]] == labels[face]) << place
        leaving[face] ^= inner


@njit(cache=True, nogil=True)
def reverse(neighbours: np.ndarray, leaving: np.ndarray, keys: np.ndarray, arriving: Arriving) -> None:
    """File each leaving edge under the key of the face that it reaches. `starts` comes as zeros, and one longer."""
    starts, listers, places = arriving
    for filing in (False, True):
        for face in range(len(leaving)):
            bits = leaving[face]
            while bits:
                place = _lowest(bits)
                bits &= bits - 1
                key = keys[neighbours[face, place]]
                if filing:
                    listers[starts[key + 1]], places[starts[key + 1]] = face, place
                starts[key + 2 - filing] += 1
        for key in range(0 if filing else len(starts) - 1):
            starts[key + 1] += starts[key]


@njit(cache=True, nogil=True)
def reverse_stretch(neighbours: np.ndarray, first: int, arriving: Arriving) -> None:
    """File every edge that reaches a stretch of faces. `starts` is theirs, counted from 0, and is used up."""
    free, listers, places = arriving
    count = np.uint32(len(free) - 1)
    for face in range(len(neighbours)):
        listed, bits = neighbours[face], 0
        for place in range(len(listed)):
            bits |= int(np.uint32(listed[place] - first) < count) << place
        while bits:
            place = _lowest(bits)
            bits &= bits - 1
            at = free[listed[place] - first]
            listers[at], places[at], free[listed[place] - first] = face, place, at + 1


@njit(cache=True, nogil=True, inline="always")
def _bucket(table: np.ndarray, size: int, other: int) -> int:
    """Where a hash table of (cluster, slot) has the cluster, or has room for it."""
    at = np.int64(other) * 2654435761 >> 16 & size - 1
    while table[at, 0] != other and table[at, 0] >= 0:
        at = at + 1 & size - 1
    return int(at)


@njit(cache=True, nogil=True)
def sum_links(
    clusters: np.ndarray,
    lists: tuple[np.ndarray, np.ndarray],
    partition: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    arriving: Arriving,
    links: Links,
) -> None:
    """Fill in a row of `links` for each of `clusters`. `partition` is its labels, leaving, members and starts."""
    (neighbours, similarities), (labels, leaving, members, starts) = lists, partition
    (arrivals, listers, places), (candidates, strength, all_out) = arriving, links
    sizes = np.empty(len(clusters), np.int64)
    for row, cluster in enumerate(clusters):
        edges = 0
        for face in members[starts[cluster] : starts[cluster + 1]]:
            edges += _ones(leaving[face]) + arrivals[face + 1] - arrivals[face]
        sizes[row] = 256
        while sizes[row] < 2 * min(edges, len(starts)):
            sizes[row] *= 2
    most = sizes.max() if len(sizes) else 0
    table, buckets = np.full((most, 2), -1, np.int32), np.empty(most // 2, np.int32)
    sums, touched = np.zeros((most // 2, 5), np.float32), np.empty(most // 2, np.int32)
    best, totals = np.empty(CANDIDATES + 1, np.int32), np.empty(CANDIDATES + 1, np.float32)
    for row, cluster in enumerate(clusters):
        slots, size = 0, sizes[row]
        for member in range(starts[cluster], starts[cluster + 1]):
            face, open_place = members[member], 0
            bits = leaving[face]
            while bits:
                place = _lowest(bits)
                bits &= bits - 1
                other = labels[neighbours[face, place]]
                bucket = _bucket(table, size, other)
                if table[bucket, 0] < 0:
                    table[bucket, 0], table[bucket, 1], buckets[slots] = other, slots, bucket
                    touched[slots], sums[slots, CLOSEST] = other, -1
                    slots += 1
                slot = table[bucket, 1]
                sums[slot, OUT] += _WEIGHT[place]
                sums[slot, OPEN_OUT] += _WEIGHT[open_place]
                sums[slot, CLOSEST] = max(sums[slot, CLOSEST], similarities[face, place])
                open_place += 1
        for member in range(starts[cluster], starts[cluster + 1]):
            for at in range(arrivals[members[member]], arrivals[members[member] + 1]):
                other, place = labels[listers[at]], int(places[at])
                if other == cluster:
                    continue
                bucket = _bucket(table, size, other)
                if table[bucket, 0] < 0:
                    table[bucket, 0], table[bucket, 1], buckets[slots] = other, slots, bucket
                    touched[slots], sums[slots, CLOSEST] = other, -1
                    slots += 1
                slot = table[bucket, 1]
                sums[slot, IN] += _WEIGHT[place]
                sums[slot, OPEN_IN] += _WEIGHT[_ones(leaving[listers[at]] & (1 << place) - 1)]

        kept = 0
        for slot in range(slots):
            table[buckets[slot], 0] = -1
            all_out[row] += sums[slot, OUT]
            total = sums[slot, OUT] + sums[slot, IN] + sums[slot, OPEN_OUT] + sums[slot, OPEN_IN]
            at = kept
            while at > 0 and totals[at - 1] < total:
                best[at], totals[at] = best[at - 1], totals[at - 1]
                at -= 1
            best[at], totals[at] = slot, total
            kept = min(kept + 1, CANDIDATES)
        for at in range(kept):
            candidates[row, at] = touched[best[at]]
            for column in range(5):
                strength[row, at, column] = sums[best[at], column]
        sums[:slots] = 0
