"""Picks the pairs of faces whose answer would improve a partition most."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegraph.neighbours import FaceGraph
from facegraph.vectors import Labels

KINDS = ("merge", "member")
MAX_ITEMS = 5000


class Calibrated(Protocol):
    def probability(self, similarity: ArrayLike) -> NDArray[np.float64]: ...


def review_candidates(
    graph: FaceGraph, labels: Labels, calibration: Calibrated, confidence: NDArray[np.float32]
) -> dict[str, NDArray[Any]]:
    """Questions, most useful first. `first` and `second` are positions in the graph, and `kind` indexes KINDS."""
    faces = np.flatnonzero(labels >= 0) if graph.k else np.empty(0, np.int64)
    theirs = labels[graph.neighbours[faces]]
    crossing = (theirs != labels[faces, None]) & (theirs >= 0)
    faces, crossing = faces[crossing.any(axis=1)], crossing[crossing.any(axis=1)]
    rank = crossing.argmax(axis=1) if len(faces) else faces
    similarity = graph.similarities[faces, rank]
    order = np.argsort(-similarity)[:MAX_ITEMS]
    doubt = calibration.probability(similarity[order])
    return {
        "first": faces[order],
        "second": graph.neighbours[faces, rank][order].astype(np.int64),
        "kind": np.zeros(len(order), np.int8),
        "similarity": similarity[order],
        "priority": doubt,
    }
