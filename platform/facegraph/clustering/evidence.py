"""Clusters with what photos add to embeddings: which faces are weak, and which were seen together."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from facegraph import neighbours
from facegraph.clustering.base import ALMOST_ONE, Mask, components, renumbered, within_clusters
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import Outcome, cluster_graph
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels, Vectors

Rows = NDArray[np.intp]

_DOUBT = 0.7  # each reason for doubt leaves this share of the room between the threshold and a cosine of 1
_MOST_DOUBTS = 3
_COLLAGE_DOUBTS = 2  # two faces of one photo that pass this bar show that the photo repeats people
_WEAK_PAIR_DOUBTS = 3  # blur makes strangers alike


def cluster_with_evidence(
    graph: FaceGraph,
    options: Options,
    *,
    weak: Mask | None = None,
    photo: Labels | None = None,
    progress: Progress = silent,
) -> Outcome:
    """`weak` (n,) marks tiny or blurred faces. `photo` (n,) is equal for faces seen together, and -1 if unknown.

    The method sees only the other faces, and a weak face then joins one identity at most, so it links none.
    """
    weak = np.zeros(graph.n, bool) if weak is None else np.asarray(weak, bool)
    if photo is None and not weak.any():
        return cluster_graph(graph, options, progress)
    photo = np.full(graph.n, -1) if photo is None else np.asarray(photo)
    outcome = _cluster_strong(graph, options, weak, progress) if weak.any() else cluster_graph(graph, options, progress)
    threshold = float(outcome.calibration.threshold if outcome.threshold is None else outcome.threshold)

    labels, used = outcome.labels.copy(), outcome.used.copy()
    _part_companions(graph.vectors, labels, np.where(weak, -1, photo), threshold)
    if weak.any():
        _place_weak(graph, labels, used, weak, photo, threshold)
    return replace(outcome, labels=renumbered(labels), used=within_clusters(graph, labels, used))


def _bar(threshold: float, doubts: int) -> float:
    return min(1 - (1 - threshold) * _DOUBT**doubts, ALMOST_ONE)


def _cluster_strong(graph: FaceGraph, options: Options, weak: Mask, progress: Progress) -> Outcome:
    """An outcome for the whole graph, in which weak faces have the label -1."""
    rows = np.flatnonzero(~weak)
    # Dropping weak faces from the lists would leave some lists short, or empty.
    strong = neighbours.find_neighbours(np.asarray(graph.vectors[rows]), graph.k, progress)
    outcome = cluster_graph(strong, options, progress)
    labels, used = np.full(graph.n, -1), np.zeros(graph.neighbours.shape, bool)
    labels[rows] = outcome.labels
    for rank in range(strong.k):
        faces = np.flatnonzero(outcome.used[:, rank])
        used[rows[faces]] |= graph.neighbours[rows[faces]] == rows[strong.neighbours[faces, rank], None]
    return replace(outcome, labels=labels, used=used)


def _part_companions(vectors: Vectors, labels: Labels, photo: Labels, threshold: float) -> None:
    """Split, in place, each cluster that holds two faces of one photo and two sides that differ enough."""
    companions: dict[int, list[tuple[int, int]]] = {}
    known = np.flatnonzero(photo >= 0)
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
    return bool(np.triu(vectors @ vectors.T, 1).max() >= _bar(threshold, _COLLAGE_DOUBTS))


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


def _place_weak(graph: FaceGraph, labels: Labels, used: Mask, weak: Mask, photo: Labels, threshold: float) -> None:
    """In place: a weak face follows its nearest strong face, or else joins only weak faces that are near copies."""
    rows = np.flatnonzero(weak)
    seen_in = set(zip(labels[~weak].tolist(), photo[~weak].tolist(), strict=True))
    if graph.k:
        ranks = (~weak[graph.neighbours[rows]]).argmax(axis=1)
        for nearness, row, rank in sorted(zip(graph.similarities[rows, ranks], rows, ranks, strict=True), reverse=True):
            nearest = graph.neighbours[row, rank]
            place = int(labels[nearest]), int(photo[row])
            doubts = _COLLAGE_DOUBTS if photo[row] >= 0 and place in seen_in else 0
            if not weak[nearest] and nearness >= _bar(threshold, doubts):
                labels[row], used[row, rank] = labels[nearest], True
                seen_in.add(place)

    left = labels < 0
    copies = np.zeros_like(used)
    copies[left] = left[graph.neighbours[left]] & (graph.similarities[left] >= _bar(threshold, _WEAK_PAIR_DOUBTS))
    labels[left] = labels.max() + 1 + components(graph, copies)[left]
    used |= copies
