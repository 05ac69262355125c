"""Drops the directions in which no face varies.

A model's last layer often has far lower rank than its width, and the cost of a search follows the width.
"""

import numpy as np

from facegraph.neighbours.recall import draw
from facegraph.neighbours.threads import map_in_threads
from facegraph.vectors import Vectors

_SAMPLE = 16_384
_VARIANCE_DROPPED = 1e-4
_LEAST_SQUARED_LENGTH = 0.995
_CHUNK = 8192


def no_basis(dimension: int) -> Vectors:
    return np.empty((dimension, 0), np.float32)


def fit(vectors: Vectors) -> tuple[Vectors, Vectors]:
    """A (d, r) basis and the projected vectors; or no_basis and the vectors, unless half the width can go."""
    n, dimension = vectors.shape
    sample = vectors[draw(np.arange(n, dtype=np.int32), _SAMPLE)]
    (basis,) = map_in_threads(_principal_directions, [sample])
    if 0 < basis.shape[1] <= dimension // 2:
        points = project(vectors, basis)
        if keeps_lengths(points):
            return basis, points
    return no_basis(dimension), vectors


def keeps_lengths(points: Vectors) -> bool:
    """If not, a few faces are unlike the sample, and would lose their neighbours."""
    return bool(np.einsum("ij,ij->i", points, points).min() >= _LEAST_SQUARED_LENGTH)


def project(vectors: Vectors, basis: Vectors) -> Vectors:
    if basis.size == 0:
        return vectors
    points = np.empty((len(vectors), basis.shape[1]), np.float32)
    chunks = [slice(start, start + _CHUNK) for start in range(0, len(vectors), _CHUNK)]
    map_in_threads(lambda chunk: np.matmul(vectors[chunk], basis, out=points[chunk]), chunks)
    return points


def _principal_directions(sample: Vectors) -> Vectors:
    # The sample is not centred, since the mean is part of every cosine.
    energies, directions = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
    variance = 1 - np.square(sample.mean(axis=0, dtype=np.float64)).sum()
    return np.ascontiguousarray(directions[:, energies.cumsum() > _VARIANCE_DROPPED * variance], np.float32)
