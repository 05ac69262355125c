"""What is measured once for each face, before any merge."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from facegraph.clustering.auto.axes import AXES, common_axes, personal_axes, walks
from facegraph.clustering.auto.copies import Distinct, distinct_lists
from facegraph.clustering.auto.scale import Scale, usual_distance
from facegraph.neighbours import FaceGraph
from facegraph.neighbours.threads import map_in_threads, on_one_thread
from facegraph.parts import Made, Workshop, span
from facegraph.vectors import Vectors

_SAMPLE = 8000
_BLOCK = 2048
_WALK_REACH = 1.1  # of a person's usual end
# Two whitened views of a face discount the common axes, or the personal ones.
VIEWS = 2
# The columns of `traits`. From WHITENED on, they have its squared length in each view, and then its place on the axes.
TO_MEAN, NEAREST, FIFTH, LAST, POPULARITY, RETURNED, WHITENED = range(7)
PLACES = WHITENED + VIEWS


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
        most, scale = min(_SAMPLE, _SAMPLE * 512 // graph.vectors.shape[1]), distinct.scale
        sample, least = (
            graph.vectors[distinct.sample(most)],
            scale.similarity(_WALK_REACH * float(usual_distance(scale.spread))),
        )
        mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
        starts, ends = distinct.rows[
            walks(neighbours, similarities, distinct.groups[distinct.sample(most // 3)], least)
        ]
        with on_one_thread():
            axes = np.hstack([common_axes(sample - mean), personal_axes(graph.vectors[starts] - graph.vectors[ends])])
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


def whitened_lengths(traits: NDArray[np.float32], centred: NDArray[np.float32], unit: float) -> NDArray[np.float32]:
    """(rows, VIEWS) squared lengths in units, given those from the collection's mean."""
    places = traits[:, PLACES:].reshape(len(traits), VIEWS, AXES)
    lengths: NDArray[np.float32] = (centred[:, None] - np.einsum("ivj,ivj->iv", places, places)) / unit
    return np.maximum(lengths, 1e-3)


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
    traits = np.empty((len(rows), PLACES + axes.shape[1]), np.float32)

    def describe(start: int) -> None:
        some = slice(start, start + _BLOCK)
        block, of = vectors.take(rows[some], axis=0), traits[some]
        of[:, TO_MEAN] = block @ mean
        block -= mean
        of[:, PLACES:] = block @ axes
        of[:, [NEAREST, FIFTH, LAST]] = scale.distance(lists["similarities"][own][some, [0, min(4, k - 1), k - 1]])
        of[:, POPULARITY] = np.log(0.1 + lists["listings"][own][some] / k)
        _returned(np.asarray(lists["neighbours"]), own.start + start, of[:, RETURNED])
        of[:, WHITENED:PLACES] = whitened_lengths(of, 1 - 2 * of[:, TO_MEAN] + mean @ mean, scale.unit)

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


@njit(cache=True, nogil=True)
def _returned(neighbours: np.ndarray, first: int, shares: np.ndarray) -> None:
    """For the faces from `first` on: the share of its nearest that have it among theirs. Junk has few."""
    asked, heard = min(5, neighbours.shape[1]), min(10, neighbours.shape[1])
    for row in range(len(shares)):
        count = 0
        for other in neighbours[first + row, :asked]:
            for place in range(heard if other >= 0 else 0):
                count += neighbours[other, place] == first + row
        shares[row] = count / asked
