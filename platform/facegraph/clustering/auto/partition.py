"""What one round hands to the next, so that no round goes back over all the vectors and lists."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facegraph.clustering.auto.faces import Faces
from facegraph.clustering.auto.links import all_leaving, drop_inner

Numbers = NDArray[np.int32]


class Means(NamedTuple):
    sizes: NDArray[np.int64]
    home: NDArray[np.int64]  # a lone face's row of the vectors, and for the other clusters ~(row of `centres`)
    centres: NDArray[np.float32]
    traits: NDArray[np.float32]


class Partition:
    """Starts with each face alone."""

    def __init__(self, faces: Faces) -> None:
        n, self.faces = len(faces.rows), faces
        self.labels: Numbers = np.arange(n, dtype=np.int32)
        self.leaving = all_leaving(faces.neighbours)
        self.means = Means(np.ones(n, np.int64), faces.rows, np.empty_like(faces.vectors[:0]), faces.traits)

    def merge(self, numbers: Numbers) -> None:
        """`numbers` has each cluster's new number, from 0 with no gaps."""
        self.labels = numbers[self.labels]
        drop_inner(self.leaving, numbers, self.labels)
        sizes = np.bincount(self.labels)
        grouped, home = sizes > 1, np.empty(len(sizes), np.int64)
        home[numbers] = self.means.home
        home[grouped] = ~np.arange(grouped.sum())
        centres = np.zeros((grouped.sum(), self.faces.vectors.shape[1]), np.float32)
        merged = Means(sizes, home, centres, np.zeros((len(sizes), self.faces.traits.shape[1]), np.float32))
        _average(self.faces.vectors, self.means, numbers, merged)
        self.means = merged


@njit(cache=True, nogil=True)
def _average(vectors: np.ndarray, old: Means, numbers: np.ndarray, new: Means) -> None:
    for part, whole in enumerate(numbers):
        share = np.float32(old.sizes[part] / new.sizes[whole])
        _add(new.traits[whole], share, old.traits[part])
        if old.home[part] < 0:
            _add(new.centres[~new.home[whole]], share, old.centres[~old.home[part]])
        elif new.home[whole] < 0:
            _add(new.centres[~new.home[whole]], share, vectors[old.home[part]])


@njit(cache=True, nogil=True, inline="always")
def _add(total: np.ndarray, share: np.float32, values: np.ndarray) -> None:
    for column in range(len(total)):
        total[column] += share * values[column]
