"""What one round hands to the next, so that no round goes back over all the vectors and lists."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facegraph.clustering.auto.faces import TO_MEAN, Faces, whitened_lengths
from facegraph.clustering.auto.links import Arriving, all_leaving, drop_inner, reverse
from facegraph.clustering.base import grouped
from facegraph.neighbours.threads import map_in_threads, thread_count
from facegraph.parts import Workshop, blocks, frozen

Numbers = NDArray[np.int32]


class Partition(NamedTuple):
    """Its arrays are read-only."""

    labels: Numbers  # (faces,)
    leaving: NDArray[np.int64]  # (faces,), as `all_leaving` has them
    members: Numbers  # those of cluster c are members[starts[c] : starts[c + 1]]
    starts: NDArray[np.int64]
    sizes: NDArray[np.int64]
    home: NDArray[np.int64]  # a lone face's row of the vectors, and for the other clusters ~(row of `centres`)
    centres: NDArray[np.float32]
    traits: NDArray[np.float32]  # the members' mean traits
    inner: NDArray[np.float32]  # the mean distance between members; 0 for one face
    centred: NDArray[np.float32]  # the squared length of the centre, measured from the collection's mean, in units
    whitened: NDArray[np.float32]  # (clusters, VIEWS), the same after whitening


def alone(faces: Faces) -> Partition:
    labels, no_centres = np.arange(len(faces.rows), dtype=np.int32), np.empty_like(faces.vectors[:0])
    return _partition(faces, labels, all_leaving(faces.neighbours), faces.rows, no_centres, faces.traits)


def merged(shop: Workshop, faces: Faces, old: Partition, numbers: Numbers) -> Partition:
    """`numbers` has each cluster's new number, from 0 with no gaps."""
    labels, leaving = numbers[old.labels], old.leaving.copy()
    stretches = blocks(len(labels), faces.neighbours.shape[1])
    map_in_threads(lambda some: drop_inner(some.start, some.stop, faces.neighbours, labels, leaving), stretches)
    sizes = np.bincount(labels)
    several, home = sizes > 1, np.empty(len(sizes), np.int64)
    home[numbers] = old.home
    home[several] = ~np.arange(several.sum())
    centres = shop.array((int(several.sum()), faces.vectors.shape[1]), np.float32)
    traits, threads = shop.array((len(sizes), faces.traits.shape[1]), np.float32), thread_count()
    new = sizes, home, centres, traits
    map_in_threads(lambda thread: _average(faces.vectors, old, numbers, *new, thread, threads), range(threads))
    return _partition(faces, labels, leaving, home, centres, traits)


def arriving_at_clusters(shop: Workshop, faces: Faces, partition: Partition) -> Arriving:
    """Each cluster's edges are filed under its first face. It serves this partition, and any merged from it."""
    count, n = int(np.bitwise_count(partition.leaving).sum(dtype=np.int64)), len(partition.labels)
    arriving = Arriving(np.zeros(n + 2, np.int64), shop.array(count, np.int32), shop.array(count, np.uint8))
    reverse(faces.neighbours, partition.leaving, partition.members[partition.starts[:-1]][partition.labels], arriving)
    return Arriving(frozen(arriving.starts[:-1]), frozen(arriving.listers), frozen(arriving.places))


def _partition(
    faces: Faces, labels: Numbers, leaving: np.ndarray, home: np.ndarray, centres: np.ndarray, traits: np.ndarray
) -> Partition:
    (members, starts), unit = grouped(labels, len(home)), faces.scale.unit
    sizes, square = np.diff(starts), np.ones(len(home), np.float32)
    square[sizes > 1] = np.einsum("ij,ij->i", centres, centres)
    inner = ((1 - square) * sizes / np.maximum(sizes - 1, 1) / unit).astype(np.float32)
    centred = np.maximum((square - 2 * traits[:, TO_MEAN] + faces.mean_square) / unit, 1e-3)
    whitened = whitened_lengths(traits, centred * unit, unit)
    arrays = labels, leaving, members, starts, sizes, home, centres, traits, inner, centred, whitened
    return Partition(*map(frozen, arrays))


@njit(cache=True, nogil=True)
def _average(
    vectors: np.ndarray,
    old: Partition,
    numbers: np.ndarray,
    sizes: np.ndarray,
    home: np.ndarray,
    centres: np.ndarray,
    traits: np.ndarray,
    thread: int,
    threads: int,
) -> None:
    """One thread's share of the new clusters."""
    for part, whole in enumerate(numbers):
        if (whole >> 4) % threads != thread:
            continue
        share = np.float32(old.sizes[part] / sizes[whole])
        _add(traits[whole], share, old.traits[part])
        if old.home[part] < 0:
            _add(centres[~home[whole]], share, old.centres[~old.home[part]])
        elif home[whole] < 0:
            _add(centres[~home[whole]], share, vectors[old.home[part]])


@njit(cache=True, nogil=True, inline="always")
def _add(total: np.ndarray, share: np.float32, values: np.ndarray) -> None:
    for column in range(len(total)):
        total[column] += share * values[column]
