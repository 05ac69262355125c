"""The one path from neighbour lists to labels, for files, runs and the Python API."""

from dataclasses import dataclass

import numpy as np

from facegraph.clustering.base import Clustering, Earlier, Mask, renumbered, within_clusters
from facegraph.clustering.calibration import Calibration, calibrate_in_parts
from facegraph.clustering.options import Options, check_options, check_size, method_k, typed_settings
from facegraph.clustering.registry import get_method
from facegraph.neighbours import FaceGraph, graph_of, require_memory, workshop_for
from facegraph.parts import Workshop
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels


@dataclass(frozen=True)
class Outcome:
    labels: Labels  # (n,), numbered from 0 in order of first appearance, or after an earlier run as that one did
    used: Mask  # the graph's (n, k): the accepted edges that lie inside a cluster
    threshold: float | None  # as applied
    calibration: Calibration
    warnings: list[str]


def cluster_graph(
    graph: FaceGraph, options: Options, progress: Progress = silent, *, calibration: Calibration | None = None
) -> Outcome:
    """`calibration` spares repeated work when one graph is clustered in several ways."""
    return cluster_in_parts(workshop_for(graph, progress=progress), options, calibration)


def cluster_in_parts(
    shop: Workshop, options: Options, calibration: Calibration | None = None, earlier: Earlier | None = None
) -> Outcome:
    """The same for a workshop's graph. With what an `earlier` run found, give its calibration too."""
    graph = graph_of(shop)
    check_options(options)
    check_size(options, graph.n)
    calibration = calibration or calibrate_in_parts(shop, options.model)
    if (clustering := _in_parts(shop, options, calibration, earlier)) is None:
        whole = apply_method(graph, options, calibration, shop.progress)
        clustering = Clustering(whole.labels, within_clusters(graph, whole.labels, whole.used))
    warnings = [calibration.warning] if needs_calibration(options) and calibration.warning else []
    return Outcome(clustering.labels, clustering.used, applied_threshold(options, calibration), calibration, warnings)


def labels_in_parts(shop: Workshop, options: Options, calibration: Calibration | None) -> Labels:
    """Just the labels, as `apply_method` takes its arguments."""
    clustering = _in_parts(shop, options, calibration, None)
    return (clustering or apply_method(graph_of(shop), options, calibration, shop.progress)).labels


def apply_method(
    graph: FaceGraph, options: Options, calibration: Calibration | None, progress: Progress = silent
) -> Clustering:
    """The method's own answer, for checked options. `calibration` may be None unless the options need one."""
    if graph.n < 2:
        return Clustering(np.zeros(graph.n, np.int64), np.zeros((graph.n, 0), bool))
    progress("cluster", 0, 1)
    module = get_method(options.method).module
    clustering = module.cluster(graph.nearest(method_k(options)), _settings(options, calibration), progress)
    progress("cluster", 1, 1)
    return Clustering(renumbered(clustering.labels), clustering.used)


def require_memory_for(options: Options, faces: int, dimension: int, k: int, part_faces: int) -> None:
    """To search and cluster. The vectors of more than a part's faces are mapped."""
    cut = part_faces if get_method(options.method).in_parts else None
    require_memory(faces, dimension, max(min(k, faces - 1), 0), with_vectors=faces <= part_faces, part_faces=cut)


def _in_parts(
    shop: Workshop, options: Options, calibration: Calibration | None, earlier: Earlier | None
) -> Clustering | None:
    """None if the method is to run whole."""
    method, graph = get_method(options.method), graph_of(shop).nearest(method_k(options))
    if not method.in_parts or (shop.parts() == 1 and not earlier):
        return None
    shop.progress("cluster", 0, 1)
    clustering: Clustering = method.module.cluster_in_parts(shop, graph, _settings(options, calibration), earlier)
    return clustering


def _settings(options: Options, calibration: Calibration | None) -> object:
    method = get_method(options.method)
    given = {"threshold": applied_threshold(options, calibration), "calibration": calibration}
    return method.module.Settings(
        **{name: value for name, value in given.items() if method.has_field(name)}, **typed_settings(options)
    )


def needs_calibration(options: Options) -> bool:
    method = get_method(options.method)
    return method.has_field("calibration") or (options.threshold is None and method.needs_threshold)


def applied_threshold(options: Options, calibration: Calibration | None) -> float | None:
    if options.threshold is None and calibration is not None and get_method(options.method).needs_threshold:
        return float(calibration.threshold)
    return options.threshold
