"""The one `quality` that ranks identities by how likely each is to be one person.

One stranger spoils an identity and hardly moves a mean, so this looks hardest at the member that fits worst. Distances
are shares of the usual distance between strangers, so the same weights serve any model.
"""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from facegraph.clustering.base import dot, joined
from facegraph.neighbours import FaceGraph
from facegraph.vectors import Labels, Vectors, read_only

_COPY = 0.08  # of the strangers' 1 - cosine
_TIGHTEST = 0.45  # different photos of a person are hardly closer, so being closer earns nothing
_FARTHEST = 0.85  # a member beyond this is a stranger, even if nobody outside is closer to it
_NEAREST_STRANGER = 0.6  # the usual distance, for a face whose list holds none
_MATCHES = 3

# The log-odds of holding a stranger: a logistic fit, rounded and adjusted. `benchmarks/methods.py quality` checks it.
WEIGHTS = {"worst_margin": 15.0, "mean_margin": 6.0, "worst_distance": 4.0, "beyond_reach": 25.0}
_BIAS = -3.2


def rank_identities(graph: FaceGraph, labels: Labels, strangers: float) -> tuple[NDArray[np.float64], Labels]:
    """Each label's quality and distinct size. Under three distinct faces, quality is under 0.2; otherwise over it."""
    signs, distinct = _warning_signs(graph, labels, strangers)
    pure = expit(-_BIAS - sum(weight * signs[name] for name, weight in WEIGHTS.items()))
    return np.where(distinct >= 3, 0.2 + 0.8 * pure, np.maximum(0.1 * (distinct - 1) + 0.09 * pure, 0)), distinct


def _warning_signs(graph: FaceGraph, labels: Labels, strangers: float) -> tuple[dict[str, NDArray[np.float64]], Labels]:
    """What WEIGHTS weighs, and the distinct size, for each label."""
    count = int(labels.max(initial=-1)) + 1
    unit = max(1 - strangers, 1e-3)
    neighbours, similarities = np.asarray(graph.neighbours), np.asarray(graph.similarities)

    copies = similarities >= 1 - _COPY * unit
    rows = np.flatnonzero(copies.any(axis=1))
    copies[rows] &= labels[neighbours[rows]] == labels[rows, None]
    groups = joined(neighbours, copies)
    leaders = np.unique(groups, return_index=True)[1]
    leaders = leaders[labels[leaders] >= 0]
    leaders = leaders[np.argsort(labels[leaders], kind="stable")]
    owners = labels[leaders]
    distinct = np.bincount(owners, minlength=count)

    def distance(cosines: NDArray[np.float64], least: float = _TIGHTEST) -> NDArray[np.float64]:
        return np.maximum(np.sqrt(np.maximum(1 - cosines, 0) / unit), least)

    def worst(values: NDArray[np.float64]) -> NDArray[np.float64]:
        highest = np.full(count, -np.inf)
        np.maximum.at(highest, owners, values)
        return np.where(distinct > 0, highest, 0)

    inside, outside = _from_lists(neighbours, similarities, labels, groups, leaders, distinct)
    to_all, to_centre = _from_vectors(read_only(graph.vectors), leaders, distinct)
    # The end of a list that is full of its own identity would otherwise pass for a close outsider.
    unseen = outside <= similarities[leaders, -1:].max(axis=1, initial=-1)
    stranger = np.where(unseen, distance(outside, _NEAREST_STRANGER), distance(outside, 0))
    signs = {
        "worst_margin": worst(distance(inside) - stranger),
        "mean_margin": np.bincount(owners, distance(to_all) - stranger, count) / np.maximum(distinct, 1),
        "worst_distance": worst(distance(to_centre)),
    }
    signs["beyond_reach"] = np.maximum(signs["worst_distance"] - _FARTHEST, 0)
    return signs, distinct


@numba.njit(cache=True, nogil=True)
def _from_lists(
    neighbours: NDArray[np.int32],
    similarities: NDArray[np.float32],
    labels: Labels,
    groups: Labels,
    leaders: Labels,
    distinct: Labels,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each leader's mean cosine to its best matches in its identity, copies aside, and its best cosine outside.

    What a list does not hold is taken to lie just past its end.
    """
    k = neighbours.shape[1]
    inside, outside = np.ones(len(leaders)), np.zeros(len(leaders))
    counted_for = np.full(len(labels), -1)
    for at, face in enumerate(leaders):
        if k == 0:
            break
        wanted = min(distinct[labels[face]] - 1, _MATCHES)
        found, total, best = 0, 0.0, similarities[face, k - 1]
        counted_for[groups[face]] = face
        for rank in range(k):
            other = neighbours[face, rank]
            if labels[other] != labels[face]:
                if labels[other] >= 0:
                    best = max(best, similarities[face, rank])
            elif found < wanted and counted_for[groups[other]] != face:
                counted_for[groups[other]] = face
                found += 1
                total += similarities[face, rank]
        outside[at] = best
        if wanted:
            inside[at] = (total + (wanted - found) * similarities[face, k - 1]) / wanted
    return inside, outside


@numba.njit(cache=True, nogil=True)
def _from_vectors(
    vectors: Vectors, leaders: Labels, distinct: Labels
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each leader's mean cosine to the other leaders of its identity, and its cosine to their centre."""
    to_all, to_centre = np.ones(len(leaders)), np.ones(len(leaders))
    total = np.empty(vectors.shape[1], np.float32)
    end = 0
    for size in distinct:
        start, end = end, end + size
        if size < 2:
            continue
        total[:] = 0
        for at in range(start, end):
            for column in range(len(total)):
                total[column] += vectors[leaders[at], column]
        square = dot(total, total)
        for at in range(start, end):
            to_others = dot(vectors[leaders[at]], total) - 1
            to_all[at] = to_others / (size - 1)
            to_centre[at] = to_others / np.sqrt(max(square - 2 * to_others - 1, 1e-9))
    return to_all, to_centre
