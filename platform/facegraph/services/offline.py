"""Clusters faces with no server, by the same code as a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.calibration import Calibration
from facegraph.clustering.confidence import confidence
from facegraph.clustering.options import Options, check_options, check_size, neighbour_count
from facegraph.clustering.pipeline import Outcome, cluster_graph
from facegraph.clustering.registry import get_method
from facegraph.ingest.faces import Faces
from facegraph.metrics.quality import identity_quality
from facegraph.neighbours import FaceGraph, find_neighbours, require_memory
from facegraph.progress import Progress, silent
from facegraph.vectors import unit_rows

MEDIA_COLUMNS = ("media", "left", "top", "right", "bottom")


@dataclass(frozen=True)
class Clustered:
    faces: Faces
    graph: FaceGraph
    outcome: Outcome

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        return confidence(self.graph, self.outcome.labels, self.outcome.calibration)

    @cached_property
    def measures(self) -> dict[str, NDArray[Any]]:
        return identity_quality(self.graph, self.outcome.labels)


def neighbour_graph(faces: Faces, k: int, progress: Progress = silent) -> FaceGraph:
    require_memory(*faces.embeddings.shape, max(min(k, len(faces.ids) - 1), 0))
    return find_neighbours(unit_rows(faces.embeddings, faces.ids), k, progress)


def cluster_faces(faces: Faces, options: Options, progress: Progress = silent) -> Clustered:
    check_options(options)
    check_size(options, len(faces.ids))
    graph = neighbour_graph(faces, neighbour_count(options), progress)
    return Clustered(faces, graph, cluster_prepared(faces, graph, options, progress))


def cluster_prepared(
    faces: Faces,
    graph: FaceGraph,
    options: Options,
    progress: Progress = silent,
    calibration: Calibration | None = None,
) -> Outcome:
    """Cluster faces whose neighbours are found, with what their photos say about them."""
    options = replace(options, model=faces.model or options.model)
    if faces.weak is None and faces.photo is None:
        return cluster_graph(graph, options, progress, calibration=calibration)

    from facegraph.clustering.evidence import cluster_with_evidence

    return cluster_with_evidence(graph, options, weak=faces.weak, photo=faces.photo, progress=progress)


def write_clustering(path: Path, clustered: Clustered) -> None:
    from facegraph.ingest.write import write_faces

    faces, labels = clustered.faces, clustered.outcome.labels
    table: dict[str, Sequence[Any]] = {"face_id": faces.ids, "identity_id": labels.tolist()}
    if faces.photo is not None:
        details = faces.metadata or []
        in_video = any("time" in face for face in details)
        table |= {name: [face.get(name) for face in details] for name in MEDIA_COLUMNS + ("time",) * in_video}
    table["confidence"] = clustered.confidence.astype(float).round(4).tolist()
    table["identity_quality"] = clustered.measures["quality"].round(4)[labels].tolist()
    write_faces(path, list(table), _rows(table))


def _rows(table: dict[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True))


def explain(options: Options, outcome: Outcome) -> list[str]:
    """What was decided on the user's behalf, and any doubts about it."""
    method, lines = get_method(options.method), []
    if method.has_field("calibration"):
        lines.append(outcome.calibration.describe())
    if options.threshold is None and outcome.threshold is not None:
        lines.append(f"Estimated threshold: {outcome.threshold:.4f}. Give --threshold to choose another.")
    return lines + [f"Warning: {warning}" for warning in outcome.warnings]
