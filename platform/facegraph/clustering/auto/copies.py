"""Sets near-copies aside, since a burst of them fills the lists and passes for a well-attested person."""

from dataclasses import dataclass

import faiss
import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.auto.scale import Rows, Scale, choose_scale
from facegraph.clustering.base import components
from facegraph.neighbours import FaceGraph, find_neighbours
from facegraph.vectors import Labels, Vectors

COPY_DISTANCE = 0.08
_MOST_SCANNED = 2000
_BLOCK = 8192


@dataclass(frozen=True)
class Distinct:
    """One face for each group of near-copies."""

    groups: Labels  # (n,) each face's place in `rows`
    rows: Rows  # (m,) the face that stands for each group
    scale: Scale


def distinct_faces(graph: FaceGraph, known: Scale | None, floor: float = -1.0) -> Distinct:
    """Faces under a cosine of `floor` are never copies."""
    rows = np.arange(graph.n)
    # Bursts can outnumber the strangers, so the scale is measured again without those that the first look found.
    for _ in range(2):
        scale = choose_scale(graph, rows, known)
        groups = components(graph, graph.similarities >= max(scale.similarity(COPY_DISTANCE), floor))
        before, rows = len(rows), _leaders(graph, groups)
        if len(rows) > 0.95 * before:
            break
    return Distinct(groups, rows, scale)


def _leaders(graph: FaceGraph, groups: Labels) -> Rows:
    """The most central row of each group, which unlike the first does not depend on the order of the rows."""
    order = np.lexsort((-graph.similarities.sum(axis=1), groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def distinct_lists(graph: FaceGraph, rows: Rows) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Neighbours and similarities among two or more `rows`, by place in `rows`. -1 pads a list that lost copies."""
    place = np.full(graph.n, -1, np.int32)
    place[rows] = np.arange(len(rows))
    k = min(graph.k, len(rows) - 1)
    neighbours, similarities = np.empty((len(rows), k), np.int32), np.empty((len(rows), k), np.float32)
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        listed, close = place[graph.neighbours[rows[block]]], graph.similarities[rows[block]]
        holed = (listed < 0).any(axis=1)
        order = np.argsort(listed[holed] < 0, axis=1, kind="stable")
        kept = np.where(listed[holed] < 0, close[holed, -1:], close[holed])
        listed[holed], close[holed] = np.take_along_axis(listed[holed], order, 1), np.take_along_axis(kept, order, 1)
        neighbours[block], similarities[block] = listed[:, :k], close[:, :k]

    # Searching again costs a pass over all faces for each list, so a large collection mends only the worst.
    swamped = np.flatnonzero(neighbours[:, k * 4 // 5 if len(rows) <= 5 * _MOST_SCANNED else k // 5] < 0)
    if len(swamped) > max(_MOST_SCANNED, len(rows) // 50):
        fresh = find_neighbours(graph.vectors[rows], k)
        return fresh.neighbours, fresh.similarities
    if len(swamped):
        neighbours[swamped], similarities[swamped] = _scan(graph.vectors, rows, swamped, k)
    return neighbours, similarities


def _scan(vectors: Vectors, rows: Rows, asking: Rows, k: int) -> tuple[Rows, NDArray[np.float32]]:
    """The k nearest other distinct faces of those at the places `asking`."""
    queries = vectors[rows[asking]]
    best = faiss.ResultHeap(len(asking), k + 1, keep_max=True)
    for start in range(0, len(rows), _BLOCK):
        block = vectors[rows[start : start + _BLOCK]]
        similarities, found = faiss.knn(queries, block, min(k + 1, len(block)), faiss.METRIC_INNER_PRODUCT)
        best.add_result(similarities, found + start)
    best.finalize()
    others = np.argsort(asking[:, None] == best.I, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(best.I, others, 1), np.take_along_axis(best.D, others, 1)
