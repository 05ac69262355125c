"""Clusters faces with no server, by the same code as a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.calibration import Calibration, calibrate
from facegraph.clustering.confidence import confidence
from facegraph.clustering.evidence import cluster_with_evidence
from facegraph.clustering.options import Options, check_options, check_size, neighbour_count
from facegraph.clustering.pipeline import applied_threshold, apply_method, needs_calibration
from facegraph.clustering.registry import get_method
from facegraph.ingest.faces import Faces
from facegraph.metrics.quality import Measures, identity_quality
from facegraph.neighbours import find_neighbours, release_pages, require_memory
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels, unit_rows

MEDIA_COLUMNS = ("media", "left", "top", "right", "bottom")


class Study:
    """Faces with their neighbour lists, to be clustered in any number of ways. It calibrates at most once."""

    def __init__(self, faces: Faces, k: int, model: str | None = None, progress: Progress = silent) -> None:
        count, dimension = faces.embeddings.shape
        require_memory(count, dimension, max(min(k, count - 1), 0))
        vectors = unit_rows(faces.embeddings, faces.ids)
        release_pages(faces.embeddings)
        self.faces, self.model, self.progress = faces, faces.model or model, progress
        self.graph = find_neighbours(vectors, k, progress)

    @cached_property
    def calibration(self) -> Calibration:
        return calibrate(self.graph, self.model, self.progress)

    def cluster(self, options: Options, progress: Progress = silent) -> "Clustered":
        check_options(options)
        check_size(options, self.graph.n)
        faces = self.faces
        if faces.weak is None and faces.photo is None:
            calibration = self.calibration if needs_calibration(options) else None
            labels = apply_method(self.graph, options, calibration, progress).labels
            warnings = [calibration.warning] if calibration and calibration.warning else []
            return Clustered(self, options, labels, applied_threshold(options, calibration), warnings)

        options = replace(options, model=self.model)
        outcome = cluster_with_evidence(self.graph, options, weak=faces.weak, photo=faces.photo, progress=progress)
        self.calibration = outcome.calibration  # read without the weak faces
        return Clustered(self, options, outcome.labels, outcome.threshold, outcome.warnings)


@dataclass(frozen=True)
class Clustered:
    study: Study
    options: Options
    labels: Labels
    threshold: float | None  # as applied
    warnings: list[str]

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        return confidence(self.study.graph, self.labels, self.study.calibration)

    @cached_property
    def measures(self) -> Measures:
        return identity_quality(self.study.graph, self.labels, self.study.calibration.strangers)

    def explain(self) -> list[str]:
        """What was decided on the user's behalf, and any doubts about it."""
        lines = [self.study.calibration.describe()] if get_method(self.options.method).has_field("calibration") else []
        if self.options.threshold is None and self.threshold is not None:
            lines.append(f"Estimated threshold: {self.threshold:.4f}. Give --threshold to choose another.")
        return lines + [f"Warning: {warning}" for warning in self.warnings]


def cluster_faces(faces: Faces, options: Options, progress: Progress = silent) -> Clustered:
    check_options(options)
    check_size(options, len(faces.ids))
    return Study(faces, neighbour_count(options), options.model, progress).cluster(options, progress)


def write_clustering(path: Path, clustered: Clustered, *, scores: bool) -> None:
    from facegraph.ingest.write import write_faces

    faces, labels = clustered.study.faces, clustered.labels
    table: dict[str, Sequence[object]] = {"face_id": faces.ids, "identity_id": labels.tolist()}
    if faces.photo is not None:
        details = faces.metadata or []
        further = [name for name in ("time", "start_time", "end_time", "weak") if any(name in one for one in details)]
        table |= {name: [face.get(name) for face in details] for name in (*MEDIA_COLUMNS, *further)}
    if scores:
        table["confidence"] = clustered.confidence.astype(float).round(4).tolist()
        table["identity_quality"] = clustered.measures["quality"].round(4)[labels].tolist()
    rows = (dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True))
    write_faces(path, list(table), rows)
