"""The clusters of one round, and how near each is to its candidates."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facegraph.clustering.auto.axes import AXES
from facegraph.clustering.auto.faces import PLACES, TO_MEAN, VIEWS, Faces
from facegraph.clustering.auto.links import CANDIDATES, CLOSEST, Arriving, Links, sum_links
from facegraph.clustering.auto.partition import Numbers, Partition
from facegraph.clustering.base import dot
from facegraph.neighbours import shortlists
from facegraph.neighbours.probing import best_among
from facegraph.neighbours.threads import map_in_threads
from facegraph.parts import Array, Made, frozen

Result = TypeVar("Result")

_STRETCH = 4096
_LARGE_A_STRETCH = 1024
_LARGE = 25
_LARGE_CANDIDATES = 2


class Clusters(NamedTuple):
    sizes: NDArray[np.int64]  # these five are the partition's
    traits: NDArray[np.float32]
    inner: NDArray[np.float32]
    centred: NDArray[np.float32]
    whitened: NDArray[np.float32]
    others: NDArray[np.int32]  # (clusters, CANDIDATES), as in Links
    strength: NDArray[np.float32]
    leaving: NDArray[np.float32]
    distance: NDArray[np.float32]  # (clusters, CANDIDATES), the mean over all pairs of faces
    likeness: NDArray[np.float32]  # (clusters, CANDIDATES, VIEWS), the cosine of the whitened centres

    @classmethod
    def of(cls, partition: Partition, described: Made) -> "Clusters":
        """`described` is what `describe_clusters` gives, with a row for every cluster."""
        return cls(*(frozen((described if name in described else partition._asdict())[name]) for name in cls._fields))


def in_stretches(count: int, work: Callable[[slice], Result], size: int = _STRETCH) -> list[Result]:
    """Work through range(count) in threads, whose number does not change the result."""
    if count <= size:
        return [work(slice(0, count))]
    return map_in_threads(lambda first: work(slice(first, first + size)), range(0, count, size))


def describe_clusters(faces: Faces, partition: Partition, arriving: Arriving, some: Numbers) -> dict[str, Array]:
    """The last five arrays of `Clusters`, with a row for each of `some`."""
    shape, lists = (len(some), CANDIDATES), (faces.neighbours, faces.similarities)
    links = Links(np.full(shape, -1, np.int32), np.zeros((*shape, 5), np.float32), np.zeros(len(some), np.float32))
    distance, likeness = np.ones(shape, np.float32), np.ones((*shape, VIEWS), np.float32)
    given = lists, partition[:4], arriving

    def compare(rows: slice) -> None:
        found = links.others[rows], links.strength[rows], distance[rows], likeness[rows]
        _compare(some[rows], faces.vectors, partition, faces.mean_square, faces.scale.unit, *found)

    def link(rows: slice) -> None:
        sum_links(some[rows], *given, Links(links.others[rows], links.strength[rows], links.leaving[rows]))

    in_stretches(len(some), link)
    _link_large(partition, some, links)
    in_stretches(len(some), compare)
    return {**links._asdict(), "distance": distance, "likeness": likeness}


def _link_large(partition: Partition, some: Numbers, links: Links) -> None:
    """Offer each large cluster its nearest large ones: two long videos of one person list only their own frames."""
    asking = np.flatnonzero(partition.sizes[some] >= _LARGE)
    if not len(asking) or len(large := np.flatnonzero(partition.sizes >= _LARGE)) < 2:
        return
    own, among = (~partition.home[some[asking]]).astype(np.int32), (~partition.home[large]).astype(np.int32)

    def nearest(rows: slice) -> Numbers:
        best = best_among(partition.centres, own[rows], among, min(_LARGE_CANDIDATES + 1, len(large)), itself=True)
        return shortlists.unpack(best[:, ::-1])[0]

    found = np.concatenate(in_stretches(len(asking), nearest, _LARGE_A_STRETCH))
    for turn, other in enumerate(large[np.searchsorted(among, found)].T):
        new = (other != some[asking]) & (links.others[asking] != other[:, None]).all(axis=1)
        rows = asking[new]
        slots = np.minimum((links.others[rows] >= 0).sum(axis=1), CANDIDATES - 1 - turn)
        links.others[rows, slots] = other[new]
        links.strength[rows, slots] = 0
        links.strength[rows, slots, CLOSEST] = -1


@njit(cache=True, nogil=True)
def _compare(
    some: np.ndarray,
    vectors: np.ndarray,
    partition: Partition,
    mean_square: float,
    unit: float,
    others: np.ndarray,
    strength: np.ndarray,
    distance: np.ndarray,
    likeness: np.ndarray,
) -> None:
    home, centres, traits, whitened = partition.home, partition.centres, partition.traits, partition.whitened
    for row, a in enumerate(some):
        centre = vectors[home[a]] if home[a] >= 0 else centres[~home[a]]
        for slot in range(CANDIDATES):
            b = others[row, slot]
            if b < 0:
                break
            product = strength[row, slot, CLOSEST]  # For two lone faces, the list has it already.
            if home[a] < 0 or home[b] < 0 or product == -1:
                product = dot(centre, vectors[home[b]] if home[b] >= 0 else centres[~home[b]])
            centred = product - traits[a, TO_MEAN] - traits[b, TO_MEAN] + mean_square
            distance[row, slot] = (1 - product) / unit
            for view in range(VIEWS):
                first = PLACES + view * AXES
                kept = centred - dot(traits[a, first : first + AXES], traits[b, first : first + AXES])
                likeness[row, slot, view] = kept / unit / np.sqrt(whitened[a, view] * whitened[b, view])
            # Some pair of faces is at least as close as the mean pair, listed or not.
            strength[row, slot, CLOSEST] = max(strength[row, slot, CLOSEST], product)
