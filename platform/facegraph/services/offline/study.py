"""Clusters faces with no server, by the same code as a run."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facegraph import neighbours
from facegraph.accuracy.estimate import Estimate, estimate
from facegraph.accuracy.nonsense import nonsense
from facegraph.clustering.calibration import Calibration, calibrate_in_parts
from facegraph.clustering.confidence import confidence
from facegraph.clustering.evidence import cluster_with_evidence
from facegraph.clustering.options import Options, check_options, check_size, neighbour_count
from facegraph.clustering.pipeline import (
    applied_threshold,
    labels_in_parts,
    needs_calibration,
    require_memory_for,
)
from facegraph.clustering.registry import get_method
from facegraph.ingest.faces import Faces
from facegraph.ingest.sightings import photos_of
from facegraph.metrics.quality import Measures, identity_quality
from facegraph.neighbours import kept_graph, release_pages, require_memory, search_in_parts, workshop_for
from facegraph.neighbours.threads import map_in_threads
from facegraph.parts import PART_FACES, Array, LocalWorkshop, blocks, unnamed_array
from facegraph.progress import Progress, silent
from facegraph.vectors import Labels, Vectors, unit_rows

MEDIA_COLUMNS = ("media", "left", "top", "right", "bottom")


class Study:
    """Faces with their neighbour lists, to be clustered in any number of ways. It calibrates at most once."""

    def __init__(
        self,
        faces: Faces,
        k: int,
        model: str | None = None,
        progress: Progress = silent,
        faiss_index: str | None = None,
    ) -> None:
        (count, dimension), self.part_faces = faces.embeddings.shape, part_faces()
        require_memory(count, dimension, max(min(k, count - 1), 0), part_faces=self.part_faces)
        vectors = _unit_vectors(faces, self.part_faces)
        release_pages(faces.embeddings)
        self.faces, self.model, self.progress = faces, faces.model or model, progress
        shop = LocalWorkshop(vectors, self.part_faces, progress)
        if faiss_index is None:
            self.graph = search_in_parts(shop, k)
        else:
            self.graph = kept_graph(shop, lambda: neighbours.search_with_faiss(shop, k, faiss_index))
        said = {} if faiss_index is None else shop["faiss"].documents
        self.notes: list[str] = said.get("notes", [])
        self.warnings: list[str] = said.get("warnings", [])

    @cached_property
    def calibration(self) -> Calibration:
        return calibrate_in_parts(workshop_for(self.graph, self.part_faces, self.progress), self.model)

    @cached_property
    def photo(self) -> Labels | None:
        return photos_of(self.faces.metadata or ()) if self.faces.photo is None else self.faces.photo

    def cluster(self, options: Options, progress: Progress = silent) -> "Clustered":
        check_options(options)
        check_size(options, self.graph.n)
        faces, graph = self.faces, self.graph
        if graph.n > self.part_faces:  # for which the search's own check does not vouch
            require_memory_for(options, graph.n, graph.vectors.shape[1], graph.k, self.part_faces)
        named = replace(options, model=self.model)
        if faces.weak is None and self.photo is None:
            shop = workshop_for(graph, self.part_faces, progress)
            calibration = self.calibration if needs_calibration(options) else None
            labels, threshold = labels_in_parts(shop, options, calibration), applied_threshold(options, calibration)
            warnings = [calibration.warning] if calibration and calibration.warning else []
        else:
            any_weak = faces.weak is not None and faces.weak.any()
            outcome = cluster_with_evidence(
                graph,
                named,
                weak=faces.weak,
                photo=self.photo,
                calibration=None if any_weak else self.calibration,
                progress=progress,
                part_faces=self.part_faces,
            )
            if any_weak:
                self.calibration = outcome.calibration  # read without the weak faces
            labels, threshold, warnings = outcome.labels, outcome.threshold, outcome.warnings
        senseless = nonsense(graph, labels, named, threshold, doubted=bool(warnings))
        return Clustered(self, options, labels, threshold, warnings + self.warnings + senseless)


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

    @cached_property
    def estimate(self) -> Estimate:
        return estimate(self.study.graph, self.labels)

    def explain(self) -> list[str]:
        """What was decided on the user's behalf, and any doubts about it."""
        lines = [self.study.calibration.describe()] if get_method(self.options.method).has_field("calibration") else []
        if self.options.threshold is None and self.threshold is not None:
            lines.append(f"Estimated threshold: {self.threshold:.4f}. Give --threshold to choose another.")
        lines.append(self.estimate.describe())
        return self.study.notes + lines + [f"Warning: {warning}" for warning in self.warnings]


def cluster_faces(faces: Faces, options: Options, progress: Progress = silent) -> Clustered:
    check_options(options)
    check_size(options, len(faces.ids))
    require_memory_for(options, len(faces.ids), faces.embeddings.shape[1], neighbour_count(options), part_faces())
    study = Study(faces, neighbour_count(options), options.model, progress, options.faiss_index)
    return study.cluster(options, progress)


def part_faces() -> int:
    # Loading the settings would add a tenth of a second to a small file.
    if not any(name.upper() == "FACEGRAPH_SHARD_FACES" for name in os.environ):
        return PART_FACES
    from facegraph.settings import load_settings

    return load_settings().shard_faces


def _unit_vectors(faces: Faces, most_held: int) -> Vectors:
    embeddings, ids = faces.embeddings, faces.ids
    if len(embeddings) <= most_held:
        return unit_rows(embeddings, ids)
    vectors = unnamed_array(embeddings.shape, np.dtype(np.float32), [])

    def fill(block: slice) -> None:
        vectors[block] = unit_rows(embeddings[block], ids[block], block.start)

    map_in_threads(fill, blocks(*embeddings.shape))
    return vectors


def write_clustering(path: Path, clustered: Clustered, *, scores: bool) -> None:
    from facegraph.ingest.write import write_faces

    faces, labels = clustered.study.faces, clustered.labels
    table: dict[str, Iterable[object]] = {"face_id": faces.ids, "identity_id": _values(labels)}
    if faces.photo is not None:
        details = faces.metadata or []
        further = [
            name
            for name in ("time", "start_time", "end_time", "weak", "face_quality")
            if any(name in one for one in details)
        ]
        table |= {name: [face.get(name) for face in details] for name in (*MEDIA_COLUMNS, *further)}
    if scores:
        table["confidence"] = _values(clustered.confidence.astype(float).round(4))
        table["identity_quality"] = _values(clustered.measures["quality"].round(4)[labels])
    rows = (dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True))
    write_faces(path, list(table), rows)


def _values(column: Array) -> Iterator[object]:
    for block in blocks(len(column), 64):
        yield from column[block].tolist()
