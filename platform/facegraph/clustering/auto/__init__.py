"""The default method: finds the identities with no threshold to choose."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from facegraph.clustering.base import Clustering
from facegraph.clustering.calibration import Calibration
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent


K = 50


@dataclass(frozen=True, kw_only=True)
class Settings:
    calibration: Calibration
    threshold: float | None = None  # an optional floor: no edge below this cosine joins anything


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    calibration = settings.calibration
    used = graph.similarities >= max(calibration.threshold, -1 if settings.threshold is None else settings.threshold)
    edges = coo_array((np.ones(used.sum()), (used.nonzero()[0], graph.neighbours[used])), shape=(graph.n,) * 2)
    return Clustering(connected_components(edges, directed=False)[1].astype(np.int64), used)
