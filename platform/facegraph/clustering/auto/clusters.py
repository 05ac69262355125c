"""The clusters of one round, and how near each is to its candidates."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import faiss
import numpy as np
from numba import njit
from numpy.typing import NDArray

from facegraph.clustering.auto.faces import COMMON, TO_MEAN
from facegraph.clustering.auto.links import CANDIDATES, CLOSEST, Links, reverse, sum_links
from facegraph.clustering.auto.partition import Partition
from facegraph.clustering.base import dot
from facegraph.neighbours.threads import map_in_threads

Result = TypeVar("Result")

_STRETCH = 4096
_LARGE = 25
_LARGE_CANDIDATES = 2


class Clusters(NamedTuple):
    sizes: NDArray[np.int64]
    traits: NDArray[np.float32]  # the members' mean traits
    inner: NDArray[np.float32]  # the mean distance between members; 0 for one face
    centred: NDArray[np.float32]  # the squared length of the centre, measured from the collection's mean, in units
    whitened: NDArray[np.float32]  # the same after whitening
    others: NDArray[np.int32]  # (clusters, CANDIDATES), as in Links
    strength: NDArray[np.float32]
    leaving: NDArray[np.float32]
    distance: NDArray[np.float32]  # (clusters, CANDIDATES), the mean over all pairs of faces
    likeness: NDArray[np.float32]  # (clusters, CANDIDATES), the cosine of the whitened centres


def in_stretches(count: int, work: Callable[[int, int], Result]) -> list[Result]:
    """Call work(first, last) over range(count), in threads, whose number does not change the result."""
    if count <= _STRETCH:
        return [work(0, count)]
    return map_in_threads(lambda first: work(first, min(first + _STRETCH, count)), range(0, count, _STRETCH))


def describe_clusters(partition: Partition) -> Clusters:
    faces, leaving, (sizes, home, centres, traits) = partition.faces, partition.leaving, partition.means
    count, unit, vectors, grouped = len(sizes), faces.scale.unit, faces.vectors, sizes > 1
    members = np.argsort(partition.labels, kind="stable").astype(np.int32)
    starts = np.concatenate([[0], np.cumsum(sizes)])

    shape = (count, CANDIDATES)
    links = Links(np.full(shape, -1, np.int32), np.zeros((*shape, 5), np.float32), np.zeros(count, np.float32))
    edges = leaving, reverse(leaving, partition.labels, count), faces.similarities
    in_stretches(count, lambda first, last: sum_links(first, last, *edges, members, starts, links))
    _link_large(np.flatnonzero(sizes >= _LARGE), home, centres, links)

    square = np.ones(count, np.float32)
    square[grouped] = np.einsum("ij,ij->i", centres, centres)
    inner = ((1 - square) * sizes / np.maximum(sizes - 1, 1) / unit).astype(np.float32)
    centred = np.maximum((square - 2 * traits[:, TO_MEAN] + faces.mean_square) / unit, 1e-3)
    whitened = np.maximum(centred - np.einsum("ij,ij->i", traits[:, COMMON:], traits[:, COMMON:]) / unit, 1e-3)
    distance, likeness = np.ones((2, count, CANDIDATES), np.float32)
    clusters = Clusters(sizes, traits, inner, centred, whitened, *links, distance, likeness)
    in_stretches(
        count, lambda first, last: _compare(first, last, vectors, centres, home, faces.mean_square, unit, clusters)
    )
    return clusters


def _link_large(large: NDArray[np.int64], home: NDArray[np.int64], centres: NDArray[np.float32], links: Links) -> None:
    """Offer each large cluster its nearest large ones: two long videos of one person list only their own frames."""
    if len(large) < 2:
        return
    among = centres[~home[large]]
    found = faiss.knn(among, among, min(_LARGE_CANDIDATES + 1, len(large)), faiss.METRIC_INNER_PRODUCT)[1]
    for turn, other in enumerate(large[found].T):
        new = (other != large) & (links.others[large] != other[:, None]).all(axis=1)
        rows = large[new]
        slots = np.minimum((links.others[rows] >= 0).sum(axis=1), CANDIDATES - 1 - turn)
        links.others[rows, slots] = other[new]
        links.strength[rows, slots] = 0
        links.strength[rows, slots, CLOSEST] = -1


@njit(cache=True, nogil=True)
def _compare(
    first: int,
    last: int,
    vectors: np.ndarray,
    centres: np.ndarray,
    home: np.ndarray,
    mean_square: float,
    unit: float,
    clusters: Clusters,
) -> None:
    traits, whitened, strength = clusters.traits, clusters.whitened, clusters.strength
    for a in range(first, last):
        centre = vectors[home[a]] if home[a] >= 0 else centres[~home[a]]
        for slot in range(CANDIDATES):
            b = clusters.others[a, slot]
            if b < 0:
                break
            product = strength[a, slot, CLOSEST]  # For two lone faces, the list has it already.
            if home[a] < 0 or home[b] < 0 or product == -1:
                product = dot(centre, vectors[home[b]] if home[b] >= 0 else centres[~home[b]])
            centred = product - traits[a, TO_MEAN] - traits[b, TO_MEAN] + mean_square
            common = dot(traits[a, COMMON:], traits[b, COMMON:])
            clusters.distance[a, slot] = (1 - product) / unit
            clusters.likeness[a, slot] = (centred - common) / unit / np.sqrt(whitened[a] * whitened[b])
            # Some pair of faces is at least as close as the mean pair, listed or not.
            strength[a, slot, CLOSEST] = max(strength[a, slot, CLOSEST], product)
