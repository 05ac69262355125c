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
from facegraph.clustering.records import describe_input, differences, digest, make_record, options_in
from facegraph.clustering.registry import get_method
from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces
from facegraph.ingest.sightings import photos_of
from facegraph.metrics.quality import Measures, identity_quality
from facegraph.neighbours import FaceGraph, kept_graph, release_pages, require_memory, search_in_parts, workshop_for
from facegraph.neighbours.threads import map_in_threads
from facegraph.parts import PART_FACES, Array, LocalWorkshop, blocks, unnamed_array
from facegraph.progress import Progress, silent
from facegraph.values import Document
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
        *,
        lists: object = None,
        part_size: int | None = None,
    ) -> None:
        """`lists` are ready neighbour lists, in a form that `read_lists` takes."""
        if lists is not None and faiss_index is not None:
            raise InvalidInput("Ready neighbour lists need no index. Leave out one of the two.")
        (count, dimension), self.part_faces = faces.embeddings.shape, part_size or part_faces()
        require_memory(count, dimension, max(min(k, count - 1), 0), part_faces=self.part_faces)
        vectors = _unit_vectors(faces, self.part_faces)
        release_pages(faces.embeddings)
        self.faces, self.model, self.progress = faces, faces.model or model, progress
        shop = LocalWorkshop(vectors, self.part_faces, progress)
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.has_ready_lists = lists is not None
        if lists is not None:
            self.graph = self._take_lists(vectors, lists, min(k, count - 1))
        elif faiss_index is None:
            self.graph = search_in_parts(shop, k)
        else:
            self.graph = kept_graph(shop, lambda: neighbours.search_with_faiss(shop, k, faiss_index))
            self.notes, self.warnings = (shop["faiss"].documents.get(key, []) for key in ("notes", "warnings"))

    def _take_lists(self, vectors: Vectors, lists: object, k: int) -> FaceGraph:
        from facegraph.ingest.neighbour_lists import read_lists
        from facegraph.neighbours.given import graph_from_lists

        graph, searched = graph_from_lists(vectors, read_lists(lists, len(vectors)), k)
        if searched:
            self.warnings.append(f"{searched:,} faces had under {graph.k} neighbours, so theirs were searched for.")
        if graph.k < k:
            self.warnings.append(f"The lists have {graph.k} neighbours. The method, or its scores, would read {k}.")
        return graph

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

    @cached_property
    def record(self) -> Document:
        study = self.study
        given = describe_input(study.graph.vectors, study.faces.weak, study.photo)
        given["neighbours"] = digest(study.graph.neighbours, "<i4") if study.has_ready_lists else None
        return make_record(replace(self.options, model=study.model), self.threshold, study.part_faces, given)

    def explain(self) -> list[str]:
        """What was decided on the user's behalf, and any doubts about it."""
        lines = [self.study.calibration.describe()] if get_method(self.options.method).has_field("calibration") else []
        if self.options.threshold is None and self.threshold is not None:
            lines.append(f"Estimated threshold: {self.threshold:.4f}. Give --threshold to choose another.")
        lines.append(self.estimate.describe())
        return self.study.notes + lines + [f"Warning: {warning}" for warning in self.warnings]


def cluster_faces(
    faces: Faces, options: Options, progress: Progress = silent, *, lists: object = None, part_size: int | None = None
) -> Clustered:
    check_options(options)
    check_size(options, len(faces.ids))
    k, part_size = neighbour_count(options), part_size or part_faces()
    require_memory_for(options, len(faces.ids), faces.embeddings.shape[1], k, part_size)
    study = Study(faces, k, options.model, progress, options.faiss_index, lists=lists, part_size=part_size)
    return study.cluster(options, progress)


def cluster_again(faces: Faces, record: Document, progress: Progress = silent, *, lists: object = None) -> Clustered:
    """With a warning for each thing that is not as the record has it."""
    found = cluster_faces(faces, options_in(record), progress, lists=lists, part_size=record["part_faces"])
    found.warnings.extend(differences(record, found.record))
    return found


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
    from facegraph.ingest.formats import PARQUET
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
    write_faces(path, list(table), rows, clustered.record if path.suffix.lower() in PARQUET else None)


def _values(column: Array) -> Iterator[object]:
    for block in blocks(len(column), 64):
        yield from column[block].tolist()
