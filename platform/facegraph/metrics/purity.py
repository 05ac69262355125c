"""The one `quality` that ranks identities by how likely each is to be one person.

One stranger spoils an identity and hardly moves a mean, so this looks hardest at the member that fits worst. Two
look-alikes leave no member that fits badly, so it also tries to cut the identity in two. A small network weighs these
signs. Distances are shares of the usual distance between strangers, so the same weights serve any model.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.auto.network import shipped
from facegraph.clustering.base import dot, joined
from facegraph.metrics import LEAST_JUDGED
from facegraph.neighbours import FaceGraph
from facegraph.parts import blocks
from facegraph.vectors import Labels, Vectors, read_only

_COPY = 0.08  # of the strangers' 1 - cosine
_NEAREST_STRANGER = 0.6  # the usual distance, for a face whose list holds none
_MATCHES = 3
_OUTSIDERS = 5
_LARGEST = 300  # where the training collections end
_FARTHEST = 1.25
_CUTTING_ROUNDS = 3

_OF_MEMBER = (
    "nearest_inside",
    "best_matches",
    "distance_to_members",
    "distance_to_centre",
    "nearness_of_outsider",
    "nearness_of_outsiders",
    "nearest_over_outsider",
    "matches_over_outsider",
    "matches_over_outsiders",
    "members_over_outsider",
    "members_over_outsiders",
)
FEATURES = (
    *(f"{summary}_{name}" for name in _OF_MEMBER for summary in ("worst", "poor", "mean")),
    "log_size",
    "inverse_size",
    "distance_across_cut",
    "distance_within_halves",
    "log_size_of_smaller_half",
    "share_of_smaller_half",
)


def rank_identities(graph: FaceGraph, labels: Labels, strangers: float) -> tuple[NDArray[np.float64], Labels]:
    """Each label's quality and distinct size. Under three distinct faces, quality is under 0.2; otherwise over it."""
    signs, distinct = warning_signs(graph, labels, strangers)
    pure, several = np.ones(len(distinct)), np.flatnonzero(distinct > 1)
    for block in blocks(len(several), len(FEATURES)):
        pure[several[block]] = shipped("purity")(signs[block])
    judged = LEAST_JUDGED + (1 - LEAST_JUDGED) * pure
    return np.where(distinct >= 3, judged, np.maximum(0.1 * (distinct - 1) + 0.09 * pure, 0)), distinct


def warning_signs(graph: FaceGraph, labels: Labels, strangers: float) -> tuple[NDArray[np.float32], Labels]:
    """FEATURES for the labels with more than one distinct face, and every label's distinct size."""
    unit = max(1 - strangers, 1e-3)
    neighbours, similarities = np.asarray(graph.neighbours), np.asarray(graph.similarities)

    copies = similarities >= 1 - _COPY * unit
    rows = np.flatnonzero(copies.any(axis=1))
    copies[rows] &= labels[neighbours[rows]] == labels[rows, None]
    groups = joined(neighbours, copies)
    leaders = np.unique(groups, return_index=True)[1]
    leaders = leaders[labels[leaders] >= 0]
    distinct = np.bincount(labels[leaders], minlength=int(labels.max(initial=-1)) + 1)
    leaders = leaders[distinct[labels[leaders]] > 1]
    leaders, sizes = leaders[np.argsort(labels[leaders], kind="stable")], distinct[distinct > 1]
    signs = np.empty((len(sizes), len(FEATURES)), np.float32)
    if not len(sizes):
        return signs, distinct

    def distance(cosines: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.minimum(np.sqrt(np.maximum(1 - cosines, 0) / unit), _FARTHEST)

    unseen = 1 - _NEAREST_STRANGER**2 * unit
    listed = _from_lists(neighbours, similarities, labels, groups, leaders, distinct, unseen)
    (nearest, matches, outsider, outsiders), starts = distance(listed), np.cumsum(sizes) - sizes
    to_all, to_centre, cuts = _from_vectors(read_only(graph.vectors), leaders, sizes)
    members = distance(to_all)
    # Some member is at least as near as the mean one, listed or not.
    nearest, matches = np.minimum(nearest, members), np.minimum(matches, members)
    of_member = [nearest, matches, members, distance(to_centre), -outsider, -outsiders, nearest - outsider]
    of_member += [inside - outside for inside in (matches, members) for outside in (outsider, outsiders)]
    for column, values in enumerate(of_member):
        signs[:, 3 * column] = np.maximum.reduceat(values, starts)
        signs[:, 3 * column + 1] = np.log(np.add.reduceat(np.exp(20 * values), starts)) / 20
        signs[:, 3 * column + 2] = np.add.reduceat(values, starts) / sizes
    capped, half = np.minimum(sizes, _LARGEST), np.minimum(cuts[2], _LARGEST / 2)
    signs[:, -6:] = np.column_stack([np.log(capped), 1 / capped, *distance(cuts[:2]), np.log(half), cuts[2] / sizes])
    return signs, distinct


@numba.njit(cache=True, nogil=True)
def _from_lists(
    neighbours: NDArray[np.int32],
    similarities: NDArray[np.float32],
    labels: Labels,
    groups: Labels,
    leaders: Labels,
    distinct: Labels,
    unseen: float,
) -> NDArray[np.float64]:
    """Each leader's best cosine in its identity, copies aside, and the mean of the best few; then the same outside.

    What a list does not hold is taken to lie just past its end, and an outsider at least as far off as `unseen`: the
    end of a list that is full of its own identity would otherwise pass for a close one.
    """
    k, found = neighbours.shape[1], np.empty((4, len(leaders)))
    counted_for = np.full(len(labels), -1)
    for at, face in enumerate(leaders):
        end = similarities[face, k - 1]
        wanted, inside, outside = min(distinct[labels[face]] - 1, _MATCHES), 0, 0
        found[:2, at], found[2:, at] = end, min(end, unseen)
        counted_for[groups[face]] = face
        for rank in range(k):
            other, cosine = neighbours[face, rank], similarities[face, rank]
            if labels[other] != labels[face]:
                if labels[other] >= 0 and outside < _OUTSIDERS:
                    found[2, at] = max(found[2, at], cosine)
                    found[3, at] += (cosine - min(end, unseen)) / _OUTSIDERS
                    outside += 1
            elif inside < wanted and counted_for[groups[other]] != face:
                counted_for[groups[other]] = face
                found[0, at] = max(found[0, at], cosine)
                found[1, at] += (cosine - end) / wanted
                inside += 1
    return found


@numba.njit(cache=True, nogil=True)
def _from_vectors(
    vectors: Vectors, leaders: Labels, sizes: Labels
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Each leader's mean cosine to its identity's other leaders and its cosine to their centre, and each `_cut`."""
    to_all, to_centre, cuts = np.empty(len(leaders)), np.empty(len(leaders)), np.empty((3, len(sizes)))
    total = np.empty(vectors.shape[1], np.float32)
    end = 0
    for identity, size in enumerate(sizes):
        start, end = end, end + size
        total[:] = 0
        for at in range(start, end):
            _add(total, vectors[leaders[at]])
        square = dot(total, total)
        for at in range(start, end):
            to_others = dot(vectors[leaders[at]], total) - 1
            to_all[at] = to_others / (size - 1)
            to_centre[at] = to_others / np.sqrt(max(square - 2 * to_others - 1, 1e-9))
        _cut(vectors, leaders[start:end], total, int(to_all[start:end].argmin()), cuts[:, identity])
    return to_all, to_centre, cuts


@numba.njit(cache=True, nogil=True)
def _cut(vectors: Vectors, members: Labels, total: Vectors, worst: int, cut: NDArray[np.float64]) -> None:
    """Two-means, from the worst member. Writes the mean cosine across and within the halves, and the smaller's size."""
    size, half, count = len(members), vectors[members[worst]].copy(), 1
    for turn in range(_CUTTING_ROUNDS):
        own, rest = half / np.float32(count), (total - half) / np.float32(size - count)
        # The first cut goes through the centre, or the worst member would keep its half to itself.
        direction = own - rest
        middle = (dot(own, own) - dot(rest, rest)) / 2 if turn else dot(direction, total) / size
        moved, moving = np.zeros_like(half), 0
        for member in members:
            if dot(vectors[member], direction) > middle:
                _add(moved, vectors[member])
                moving += 1
        if 0 < moving < size:
            half, count = moved, moving
    rest = total - half
    pairs = count * (count - 1) + (size - count) * (size - count - 1)
    cut[0] = dot(half, rest) / (count * (size - count))
    cut[1] = (dot(half, half) + dot(rest, rest) - size) / pairs if pairs else cut[0]
    cut[2] = min(count, size - count)


@numba.njit(cache=True, nogil=True, inline="always")
def _add(total: Vectors, values: Vectors) -> None:
    for column in range(len(total)):
        total[column] += values[column]
