"""What is measured once for each face, before any merge."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.linalg import eigh

from facegraph.clustering.auto.copies import Distinct, distinct_lists
from facegraph.clustering.auto.scale import Scale
from facegraph.neighbours import FaceGraph
from facegraph.neighbours.threads import map_in_threads, on_one_thread
from facegraph.parts import Made, Workshop, span
from facegraph.vectors import Vectors

_AXES = 32
_SAMPLE = 8000
_BLOCK = 2048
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


def describe_faces(shop: Workshop, name: str, graph: FaceGraph, distinct: Distinct) -> Faces:
    """For two or more distinct faces. They are kept in bundles whose names start with `name`, for `faces_of`."""

    def lists() -> Made:
        neighbours, similarities = distinct_lists(shop, name, graph, distinct.rows)
        # The cost of the axes grows with the square of the dimension.
        with on_one_thread():
            mean, axes = _common_axes(
                graph.vectors[distinct.sample(min(_SAMPLE, _SAMPLE * 512 // graph.vectors.shape[1]))]
            )
        found = {"neighbours": neighbours, "similarities": similarities, "listings": _listings(neighbours)}
        return {**distinct.arrays(), **found, "mean": mean, "axes": axes}

    def usual() -> Made:
        middles = np.median(traits[:, NEAREST : LAST + 1], axis=0)
        return {"usual": np.append(middles, np.quantile(traits[:, NEAREST], 0.1))}

    shop.once(f"{name}-lists", lists)
    traits = shop.gather(f"{name}-traits", _traits, shop.parts(), len(distinct.rows), name=name)["traits"]
    shop.once(f"{name}-usual", usual)
    return faces_of(shop, name)


def faces_of(shop: Workshop, name: str) -> Faces:
    lists = shop[f"{name}-lists"]
    found = lists["neighbours"], lists["similarities"], shop[f"{name}-traits"]["traits"], shop[f"{name}-usual"]["usual"]
    mean_square, scale = float(lists["mean"] @ lists["mean"]), Distinct.from_arrays(lists).scale
    return Faces(shop.vectors, lists["rows"], *found, mean_square, scale)


def _traits(shop: Workshop, part: int, name: str) -> Made:
    lists = shop[f"{name}-lists"]
    own, scale = span(len(lists["rows"]), shop.parts(), part), Distinct.from_arrays(lists).scale
    vectors, rows, mean, axes, k = (
        shop.vectors,
        lists["rows"][own],
        lists["mean"],
        lists["axes"],
        lists["neighbours"].shape[1],
    )
    traits = np.empty((len(rows), COMMON + axes.shape[1]), np.float32)

    def describe(start: int) -> None:
        some = slice(start, start + _BLOCK)
        block, of = vectors.take(rows[some], axis=0), traits[some]
        of[:, TO_MEAN] = block @ mean
        block -= mean
        of[:, COMMON:] = block @ axes
        of[:, [NEAREST, FIFTH, LAST]] = scale.distance(lists["similarities"][own][some, [0, min(4, k - 1), k - 1]])
        of[:, POPULARITY] = np.log(0.1 + lists["listings"][own][some] / k)
        common = np.einsum("ij,ij->i", of[:, COMMON:], of[:, COMMON:])
        of[:, WHITENED] = np.maximum((1 - 2 * of[:, TO_MEAN] + mean @ mean - common) / scale.unit, 1e-3)

    map_in_threads(describe, range(0, len(rows), _BLOCK))
    return {"traits": traits}


@njit(cache=True, nogil=True)
def _listings(neighbours: np.ndarray) -> np.ndarray:
    """How many lists each face is in."""
    counts = np.zeros(len(neighbours) + 1, np.int32)
    for face in range(len(neighbours)):
        for other in neighbours[face]:
            counts[other + 1] += 1
    return counts[1:]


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
