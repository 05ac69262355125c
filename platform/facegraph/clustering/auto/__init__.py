"""The default method: finds the identities with no threshold to choose.

It merges clusters in rounds, and a small trained network judges each merge. docs/auto.md gives the method.
"""

from dataclasses import dataclass

from facegraph.clustering.auto.identities import K, find_identities, find_in_parts, fingerprint
from facegraph.clustering.auto.scale import known_scale
from facegraph.clustering.base import Clustering, Earlier, accepted, kept_edges, renumbered, within_clusters
from facegraph.clustering.likeness import Calibration, Grouping
from facegraph.neighbours import FaceGraph
from facegraph.parts import Workshop
from facegraph.progress import Progress, silent

__all__ = ["K", "Settings", "cluster", "cluster_in_parts"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    calibration: Calibration
    threshold: float | None = None  # a floor: two clusters merge only if some pair of their faces reaches this cosine


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    if (found := _found_already(graph, settings)) is None:
        found = find_identities(graph, known_scale(settings.calibration.model), settings.threshold, progress)
    used = within_clusters(graph, found.labels, accepted(graph, settings.threshold))
    return Clustering(renumbered(found.labels), used)


def cluster_in_parts(shop: Workshop, graph: FaceGraph, settings: Settings, earlier: Earlier | None) -> Clustering:
    if (found := _found_already(graph, settings)) is None:
        known = known_scale(settings.calibration.model)
        found = find_in_parts(shop, "method", graph, known, settings.threshold, earlier=earlier)
    labels = renumbered(found.labels)
    return Clustering(labels, kept_edges(shop, labels, settings.threshold, graph.k))


def _found_already(graph: FaceGraph, settings: Settings) -> Grouping | None:
    found = settings.calibration.found
    return found if found and settings.threshold is None and found.fingerprint == fingerprint(graph) else None
