"""The one path from neighbour lists to labels, for files, runs and the Python API."""

from dataclasses import dataclass

import numpy as np

from facegraph.clustering.base import Mask, renumbered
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
    method = get_method(options.method)
    progress("cluster", 0, 1)
    calibration = calibration or calibrate(graph, options.model)

    threshold = options.threshold
    estimated = threshold is None and method.needs_threshold
    if estimated:
        threshold = float(calibration.threshold)
    given = {"threshold": threshold, "calibration": calibration}
    settings = method.module.Settings(
        **{name: value for name, value in given.items() if method.has_field(name)}, **typed_settings(options)
    )

    labels, used = np.zeros(graph.n, np.int64), np.zeros(graph.neighbours.shape, bool)
    if graph.n > 1:
        cut = graph.nearest(method_k(options))
        clustering = method.module.cluster(cut, settings, progress)
        labels = renumbered(clustering.labels)
        for rank in range(cut.k):  # by column, since the labels of all neighbours at once are large
            used[:, rank] = clustering.used[:, rank] & (labels[cut.neighbours[:, rank]] == labels)
    progress("cluster", 1, 1)

    relied_on = estimated or method.has_field("calibration")
    warnings = [calibration.warning] if relied_on and calibration.warning else []
    return Outcome(labels, used, threshold, calibration, warnings)
