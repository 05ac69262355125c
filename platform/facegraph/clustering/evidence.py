"""Clusters with what photos add to embeddings: which faces are weak, and which were seen together."""

from dataclasses import replace
from itertools import combinations

import numba
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.base import ALMOST_ONE, Mask, components, renumbered, within_clusters
from facegraph.clustering.likeness import Calibration
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import Outcome, cluster_in_parts
from facegraph.neighbours import FaceGraph, graph_of, search_in_parts, workshop_for
from facegraph.parts import Workshop, blocks
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels, Vectors

Rows = NDArray[np.intp]

_DOUBT = 0.7  # each reason for doubt leaves this share of the room between the threshold and a cosine of 1
_MOST_DOUBTS = 3
_COLLAGE_DOUBTS = 2  # two faces of one photo that pass this bar show that the photo repeats people
_MOST_ALIKE = 50  # with more faces than this in one cluster, a "photo" is a video or an album
_WEAK_PAIR_DOUBTS = 3  # blur makes strangers alike


def cluster_with_evidence(
    graph: FaceGraph,
    options: Options,
    *,
    weak: Mask | None = None,
    photo: Labels | None = None,
    calibration: Calibration | None = None,
    progress: Progress = silent,
    part_faces: int | None = None,
) -> Outcome:
    """`weak` (n,) marks faces that are poor evidence. `photo` (n,) is equal for faces seen together, and -1 if unknown.

    The method sees only the other faces, and a weak face then joins one identity at most, so it links none. A
    `calibration` of those faces spares reading one.
    """
    shop = strong = workshop_for(graph, part_faces, progress)
    weak = np.zeros(graph.n, bool) if weak is None else np.asarray(weak, bool)
    if weak.any():
        # Dropping weak faces from the lists would leave some lists short, or empty.
        search_in_parts(strong := shop.among("strong", np.flatnonzero(~weak)), graph.k)
    return with_evidence(shop, graph_of(strong), cluster_in_parts(strong, options, calibration), weak, photo)


def with_evidence(shop: Workshop, strong: FaceGraph, outcome: Outcome, weak: Mask, photo: Labels | None) -> Outcome:
    """The outcome for the workshop's graph, given the method's for the graph of the faces that are not weak."""
    if photo is None and not weak.any():
        return outcome
    graph, rows = graph_of(shop), np.flatnonzero(~weak)
    photo = np.full(graph.n, -1) if photo is None else np.asarray(photo)
    threshold = float(outcome.calibration.threshold if outcome.threshold is None else outcome.threshold)
    labels, used = np.full(graph.n, -1), shop.array(graph.neighbours.shape, bool)
    labels[rows] = outcome.labels
    if weak.any():
        _mark_used(strong.neighbours, outcome.used, rows, graph.neighbours, used)
    else:
        used[:] = outcome.used

    _part_companions(graph.vectors, labels, np.where(weak, -1, photo), threshold)
    if weak.any():
        _place_weak(shop, graph, labels, used, weak, photo, threshold)
    return replace(outcome, labels=renumbered(labels), used=within_clusters(graph, labels, used, out=used))


def apart_in_photos(vectors: Vectors, labels: Labels, photo: Labels, free: Mask, threshold: float) -> Labels:
    """For live faces: of those of one photo with one label, the `free` ones get fresh labels, until one is left.

    A run weighs all photos of a pair. This has seen too few for that, and a run mends a split more easily than a merge.
    """
    labels, known = labels.copy(), np.flatnonzero(photo >= 0)
    for faces in _groups(known, photo[known]):
        alike = _groups(faces, labels[faces])
        if any(_repeats_someone(vectors[same], threshold) for same in alike):
            continue
        for same in alike:
            others = np.setdiff1d(np.flatnonzero(labels == labels[same[0]]), same)
            fit = np.where(free[same], vectors[same] @ vectors[others].sum(axis=0), np.inf)
            leaving = same[free[same] & (np.arange(len(same)) != fit.argmax())]
            labels[leaving] = labels.max() + 1 + np.arange(len(leaving))
    return labels


def _bar(threshold: float, doubts: int) -> float:
    return min(1 - (1 - threshold) * _DOUBT**doubts, ALMOST_ONE)


@numba.njit(cache=True, nogil=True)
def _mark_used(
    strong: NDArray[np.int32], by_method: Mask, rows: Rows, neighbours: NDArray[np.int32], used: Mask
) -> None:
    """Mark in all faces' lists the edges that the method used in the lists of those at `rows`."""
    for face, row in enumerate(rows):
        for rank in range(strong.shape[1]):
            if by_method[face, rank]:
                other = rows[strong[face, rank]]
                for place in range(neighbours.shape[1]):
                    used[row, place] |= neighbours[row, place] == other


def _part_companions(vectors: Vectors, labels: Labels, photo: Labels, threshold: float) -> None:
    """Split, in place, each cluster that holds two faces of one photo and two sides that differ enough."""
    companions: dict[int, list[tuple[int, int]]] = {}
    known = np.flatnonzero(photo >= 0)
    photos = np.unique(photo[known], return_inverse=True)[1]
    _, pair, counts = np.unique(photos * len(labels) + labels[known], return_inverse=True, return_counts=True)
    known = known[counts[pair] > 1]  # most faces have no companion in their own cluster
    for faces in _groups(known, photo[known]):
        alike = [same for same in _groups(faces, labels[faces]) if len(same) > 1]
        if alike and not any(_repeats_someone(vectors[same], threshold) for same in alike):
            for same in alike:
                companions.setdefault(int(labels[same[0]]), []).extend(combinations(same.tolist(), 2))

    affected = np.flatnonzero(np.isin(labels, list(companions)))
    pending = [(members, np.array(companions[labels[members[0]]])) for members in _groups(affected, labels[affected])]
    fresh = int(labels.max(initial=0))
    while pending:
        members, pairs = pending.pop()
        side = _other_side(np.asarray(vectors[members]), np.searchsorted(members, pairs), photo[members], threshold)
        if side is not None:
            fresh += 1
            labels[members[side]] = fresh
            for part in (members[side], members[~side]):
                if len(inside := pairs[np.isin(pairs, part).all(axis=1)]):
                    pending.append((part, inside))


def _groups(rows: Rows, keys: Labels) -> list[Rows]:
    """The rows of each key that has more than one, in their order."""
    order = np.argsort(keys, kind="stable")
    _, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    return [rows[order[start : start + size]] for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True)]


def _repeats_someone(vectors: Vectors, threshold: float) -> bool:
    return len(vectors) > _MOST_ALIKE or bool(np.triu(vectors @ vectors.T, 1).max() >= _bar(threshold, _COLLAGE_DOUBTS))


def _other_side(vectors: Vectors, pairs: Rows, photo: Labels, threshold: float) -> Mask | None:
    """Two-means from the least alike pair. Each photo with a face on both sides raises the bar for their centres."""
    centres = vectors[pairs[np.einsum("ij,ij->i", vectors[pairs[:, 0]], vectors[pairs[:, 1]]).argmin()]]
    for _ in range(5):
        side = vectors @ (centres[1] - centres[0]) > 0
        if side.all() or not side.any():
            return None
        centres = np.stack([vectors[~side].sum(axis=0), vectors[side].sum(axis=0)])
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    parted = pairs[side[pairs[:, 0]] != side[pairs[:, 1]]]
    doubts = min(len(np.unique(photo[parted[:, 0]])), _MOST_DOUBTS)
    return side if doubts and centres[0] @ centres[1] < _bar(threshold, doubts) else None


def _place_weak(
    shop: Workshop, graph: FaceGraph, labels: Labels, used: Mask, weak: Mask, photo: Labels, threshold: float
) -> None:
    """In place: a weak face follows its nearest strong face, or else joins only weak faces that are near copies."""
    rows = np.flatnonzero(weak)
    if graph.k:
        ranks = np.concatenate(
            [(~weak[graph.neighbours[rows[some]]]).argmax(axis=1) for some in blocks(len(rows), graph.k)]
        )
        nearest, nearness = graph.neighbours[rows, ranks], graph.similarities[rows, ranks]
        # A place is an identity in a photo. Only the first face to take one does so with no doubt.
        places = np.unique(photo, return_inverse=True)[1] * (int(labels.max()) + 2)
        wanted, order = places[rows] + labels[nearest], np.lexsort((rows, nearness))[::-1]
        order = order[(~weak[nearest] & (nearness >= _bar(threshold, 0)))[order]]
        taken = np.ones(len(order), bool)
        taken[np.unique(wanted[order], return_index=True)[1]] = False
        taken = (taken | np.isin(wanted[order], (places + labels)[~weak])) & (photo[rows[order]] >= 0)
        going = order[~taken | (nearness[order] >= _bar(threshold, _COLLAGE_DOUBTS))]
        labels[rows[going]], used[rows[going], ranks[going]] = labels[nearest[going]], True

    left, copies = labels < 0, shop.array(used.shape, bool)
    for some in (rows[block] for block in blocks(len(rows), graph.k)):
        close = graph.similarities[some] >= _bar(threshold, _WEAK_PAIR_DOUBTS)
        copies[some] = left[some, None] & left[graph.neighbours[some]] & close
        used[some] |= copies[some]
    labels[left] = labels.max() + 1 + components(graph, copies)[left]
