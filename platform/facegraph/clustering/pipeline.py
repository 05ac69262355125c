"""The one path from neighbour lists to labels, for files, runs and the Python API."""

from dataclasses import dataclass

import numpy as np

from facegraph.clustering.base import Clustering, Mask, renumbered, within_clusters
from facegraph.clustering.calibration import Calibration, calibrate
from facegraph.clustering.options import Options, check_options, check_size, method_k, typed_settings
from facegraph.clustering.registry import get_method
from facegraph.neighbours import FaceGraph
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels


@dataclass(frozen=True)
class Outcome:
    labels: Labels  # (n,), numbered from 0 in order of first appearance
    used: Mask  # the graph's (n, k): the accepted edges that lie inside a cluster
    threshold: float | None  # as applied
    calibration: Calibration
    warnings: list[str]


def cluster_graph(
    graph: FaceGraph, options: Options, progress: Progress = silent, *, calibration: Calibration | None = None
) -> Outcome:
    """`calibration` spares repeated work when one graph is clustered in several ways."""
    check_options(options)
    check_size(options, graph.n)
    calibration = calibration or calibrate(graph, options.model, progress)
    clustering = apply_method(graph, options, calibration, progress)
    used = within_clusters(graph, clustering.labels, clustering.used)
    warnings = [calibration.warning] if needs_calibration(options) and calibration.warning else []
    return Outcome(clustering.labels, used, applied_threshold(options, calibration), calibration, warnings)


def apply_method(
    graph: FaceGraph, options: Options, calibration: Calibration | None, progress: Progress = silent
) -> Clustering:
    """The method's own answer, for checked options. `calibration` may be None unless the options need one."""
    method = get_method(options.method)
    given = {"threshold": applied_threshold(options, calibration), "calibration": calibration}
    settings = method.module.Settings(
        **{name: value for name, value in given.items() if method.has_field(name)}, **typed_settings(options)
    )
    if graph.n < 2:
        return Clustering(np.zeros(graph.n, np.int64), np.zeros((graph.n, 0), bool))
    progress("cluster", 0, 1)
    clustering = method.module.cluster(graph.nearest(method_k(options)), settings, progress)
    progress("cluster", 1, 1)
    return Clustering(renumbered(clustering.labels), clustering.used)


def needs_calibration(options: Options) -> bool:
    method = get_method(options.method)
    return method.has_field("calibration") or (options.threshold is None and method.needs_threshold)


def applied_threshold(options: Options, calibration: Calibration | None) -> float | None:
    if options.threshold is None and calibration is not None and get_method(options.method).needs_threshold:
        return float(calibration.threshold)
    return options.threshold
