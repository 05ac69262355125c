"""The default method: finds the identities with no threshold to choose.

It merges clusters in rounds, and a small trained network judges each merge. docs/auto.md gives the method.
"""

from dataclasses import dataclass

from facegraph.clustering.auto.identities import K, find_identities, fingerprint
from facegraph.clustering.auto.scale import known_scale
from facegraph.clustering.base import Clustering, accepted, renumbered, within_clusters
from facegraph.clustering.likeness import Calibration
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent

__all__ = ["K", "Settings", "cluster"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    calibration: Calibration
    threshold: float | None = None  # a floor: two clusters merge only if some pair of their faces reaches this cosine


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    found = settings.calibration.found
    if found is None or settings.threshold is not None or found.fingerprint != fingerprint(graph):
        found = find_identities(graph, known_scale(settings.calibration.model), settings.threshold, progress)
    used = within_clusters(graph, found.labels, accepted(graph, settings.threshold))
    return Clustering(renumbered(found.labels), used)
