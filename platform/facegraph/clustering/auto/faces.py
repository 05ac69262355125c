"""What is measured once for each face, before any merge."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from facegraph.clustering.auto.copies import Distinct, distinct_lists
from facegraph.clustering.auto.scale import Scale, sample_rows
from facegraph.neighbours import FaceGraph
from facegraph.vectors import Vectors, read_only

_AXES = 32
_SAMPLE = 8000
_BLOCK = 16_384
# The columns of `traits`. From COMMON on they place the face on the axes along which the whole collection varies.
TO_MEAN, NEAREST, FIFTH, LAST, POPULARITY, WHITENED, COMMON = range(7)


@dataclass(frozen=True)
class Faces:
    vectors: Vectors
    rows: NDArray[np.int64]
    neighbours: NDArray[np.int32]  # (n, k), by place in `rows`; -1 pads
    similarities: NDArray[np.float32]
    traits: NDArray[np.float32]
    usual: NDArray[np.float32]  # the median of NEAREST, FIFTH and LAST, and the lowest tenth of NEAREST
    mean_square: float  # the squared length of the mean vector
    scale: Scale


def describe_faces(graph: FaceGraph, distinct: Distinct) -> Faces:
    """For two or more distinct faces."""
    scale, (neighbours, similarities) = distinct.scale, distinct_lists(graph, distinct.rows)
    n, k = neighbours.shape
    # The cost of the axes grows with the square of the dimension.
    most = min(_SAMPLE, _SAMPLE * 512 // graph.vectors.shape[1])
    mean, axes = _common_axes(graph.vectors[sample_rows(graph, distinct.rows, most)])
    traits = np.empty((n, COMMON + axes.shape[1]), np.float32)
    for start in range(0, n, _BLOCK):
        block = graph.vectors[distinct.rows[start : start + _BLOCK]]
        traits[start : start + _BLOCK, TO_MEAN] = block @ mean
        block -= mean
        traits[start : start + _BLOCK, COMMON:] = block @ axes
    traits[:, [NEAREST, FIFTH, LAST]] = scale.distance(similarities[:, [0, min(4, k - 1), k - 1]])
    listings = sum(np.bincount(column + 1, minlength=n + 1)[1:] for column in neighbours.T)
    traits[:, POPULARITY] = np.log(0.1 + listings / k)
    common = np.einsum("ij,ij->i", traits[:, COMMON:], traits[:, COMMON:])
    traits[:, WHITENED] = np.maximum((1 - 2 * traits[:, TO_MEAN] + mean @ mean - common) / scale.unit, 1e-3)
    usual = np.append(np.median(traits[:, [NEAREST, FIFTH, LAST]], axis=0), np.quantile(traits[:, NEAREST], 0.1))
    vectors = read_only(graph.vectors)
    return Faces(vectors, distinct.rows, neighbours, similarities, traits, usual, float(mean @ mean), scale)


def _common_axes(sample: Vectors) -> tuple[Vectors, Vectors]:
    """The mean, and the main axes, each as long as the part of it that mild whitening would remove.

    Pose and light lie along these axes. Taking the product of two faces' places on them from their centred product
    gives their whitened product, with no second copy of the vectors.
    """
    mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = sample - mean
    wide = len(sample) < sample.shape[1]
    products = centred @ centred.T if wide else centred.T @ centred
    variances, axes = eigh(products, subset_by_index=(max(len(products) - _AXES, 0), len(products) - 1))
    variances = np.maximum(variances, 1e-5 * variances.max() + 1e-12)
    if wide:
        axes = centred.T @ axes / np.sqrt(variances)
    typical = (variances**2).sum() / variances.sum()
    return mean, axes * np.sqrt(variances / (variances + 0.4 * typical))
