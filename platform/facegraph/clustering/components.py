"""Joins faces linked by any chain of edges at or over the threshold."""

from dataclasses import dataclass

from facegraph.clustering.base import Clustering, accepted, components
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent

K = 50


@dataclass(frozen=True, kw_only=True)
class Settings:
    threshold: float


def cluster(graph: FaceGraph, settings: Settings, progress: Progress = silent) -> Clustering:
    used = accepted(graph, settings.threshold)
    return Clustering(components(graph, used), used)
