"""The public Python functions. A pickled Result names this module, so it must not move."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facegraph.accuracy.estimate import Estimate
from facegraph.clustering.options import Options
from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces, Metadata, NumberedIds
from facegraph.ingest.provenance import read_record
from facegraph.metrics import scores
from facegraph.metrics.quality import Measures
from facegraph.neighbours.faiss_strings import chosen_factory
from facegraph.services.offline.study import Clustered, cluster_again, cluster_faces
from facegraph.vectors import Labels, as_matrix

_LOADED_IN = os.getpid()


@dataclass(frozen=True, eq=False)
class Result:
    """What `cluster` found."""

    labels: Labels
    """Each face's identity, numbered from 0 in order of first appearance."""
    confidence: NDArray[np.float32] = field(repr=False)
    """How well each face fits its identity, from 0 to 1."""
    quality: NDArray[np.float64] = field(repr=False)
    """How likely each identity is to be one person, from 0 to 1. `quality[labels]` gives it for each face."""
    measures: Measures = field(repr=False)
    """Every quality measure by name, each with a value for each identity."""
    threshold: float | None
    """The least cosine for an edge, as given or estimated, or None if the method used none."""
    warnings: list[str]
    """Doubts about what was estimated, such as from too few faces."""
    estimate: Estimate | None = None
    """Pairwise `precision` and `recall` with no labels, and how the faces are `unlike` those it was checked on."""
    record: dict[str, Any] | None = field(default=None, repr=False)
    """Every setting that was in force, the versions, and a hash of the input, as JSON values. `repeat` takes it."""


def cluster(
    vectors: ArrayLike,
    method: str = "auto",
    *,
    threshold: float | None = None,
    k: int | None = None,
    model: str | None = None,
    index: str | None = None,
    media: Iterable[object] | None = None,
    neighbours: object = None,
    **settings: Any,
) -> Result:
    """Group face embeddings, one to a row and of any length, by person.

    The arguments are those of `facegraph cluster`, with the method's own settings as further keywords. `media` names
    each face's photo, or gives its video and time as a pair. `neighbours` are ready lists: a SciPy sparse
    matrix, an array or a file. Bad input raises a FacegraphError that names the cause.

    `vectors` is an array, a memory map or a list of lists, and is not changed. `model` is sface, dlib, arcface or
    adaface, and helps where the faces are too few to decide, or may all be one person. Faces that `media` has in view
    together are taken for different people. A face seen once is an identity of its own.
    """
    options = Options(method, threshold, k, settings, model, chosen_factory(index))
    return _result(partial(cluster_faces, _faces(vectors, media), options, lists=neighbours))


def repeat(
    record: Result | Mapping[str, Any] | str | os.PathLike[str],
    vectors: ArrayLike,
    *,
    media: Iterable[object] | None = None,
    neighbours: object = None,
) -> Result:
    """Cluster as a record says: a Result's, a run's, or that in a Parquet or JSON file.

    `warnings` says where the input or a version is not the record's.
    """
    found: Any = record.record if isinstance(record, Result) else record
    if isinstance(found, str | os.PathLike):
        found = read_record(Path(found))
    return _result(partial(cluster_again, _faces(vectors, media), found, lists=neighbours))


def _faces(vectors: ArrayLike, media: Iterable[object] | None) -> Faces:
    matrix = as_matrix(vectors)
    return Faces(NumberedIds("", range(len(matrix))), matrix, None if media is None else _described(media, len(matrix)))


def _result(clustering: Callable[[], Clustered]) -> Result:
    def work() -> Result:
        found = clustering()
        quality = np.asarray(found.measures["quality"], np.float64)
        said = found.threshold, found.warnings, found.estimate, found.record
        return Result(found.labels, found.confidence, quality, found.measures, *said)

    if os.getpid() == _LOADED_IN:
        return work()
    # In a forked child, OpenMP would wait for ever on the parent's threads. A new thread gets a team of its own.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


def _described(media: Iterable[object], faces: int) -> list[Metadata]:
    """As a file's columns `media` and `time` would have it."""
    given = list(media) if isinstance(media, Iterable) and not isinstance(media, str | bytes) else [media]
    if len(given) != faces:
        raise InvalidInput(
            f"There are {faces:,} faces but media has {len(given):,} entries. "
            "Give one for each face, in the same order, with None where it is unknown."
        )
    pairs = [one if isinstance(one, tuple | list | np.ndarray) and len(one) == 2 else (one, None) for one in given]
    names, times = (np.fromiter((pair[side] for pair in pairs), object, faces) for side in (0, 1))
    return [
        {"media": str(name), "time": None if moment < 0 else int(moment)} if number >= 0 else {}
        for name, number, moment in zip(names, scores.coded(names), scores.coded(times), strict=True)
    ]


def evaluate(
    labels: Result | scores.Names,
    truth: scores.Names,
    *,
    unlabelled: scores.Unlabelled = "count",
    videos: scores.Names | None = None,
) -> dict[str, float]:
    """Score a clustering against true labels, with the keys of `facegraph evaluate --json`.

    Labels are numbers or names, and -1, None, NaN or "" means unknown. `unlabelled="ignore"` leaves out the faces with
    no true label. `videos` names each face's video, and adds the recall within and across videos.

    In `labels`, an unknown one is a face on its own, so DBSCAN's noise is scored correctly.
    """
    given = labels.labels if isinstance(labels, Result) else labels
    return scores.evaluate(given, truth, unlabelled=unlabelled, videos=videos)
