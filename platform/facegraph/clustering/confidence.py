"""How likely each face is to belong in its identity."""

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.calibration import Calibration
from facegraph.neighbours import FaceGraph
from facegraph.vectors import Labels


def confidence(graph: FaceGraph, labels: Labels, calibration: Calibration) -> NDArray[np.float32]:
    """One probability per face; 0 for a face whose label is -1."""
    inside = labels[graph.neighbours] == labels[:, None]
    own = calibration.probability(np.where(inside, graph.similarities, -1).max(axis=1, initial=-1))
    other = calibration.probability(np.where(inside, -1, graph.similarities).max(axis=1, initial=-1))
    alone = np.bincount(labels + 1)[labels + 1] == 1
    return np.where(labels < 0, 0, np.where(alone, 1 - other, own)).astype(np.float32)
