"""Carries a collection to another face model, in place: its ids, names and decisions stay as they are."""

import os
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.ingest.media import ModelSpec, embed_box, embed_crop, file_sha256, resolve_model
from facegraph.ingest.media.files import path_of
from facegraph.ingest.media.results import Embedding
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, audit, locked, read_collection
from facegraph.services.jobs import await_job, remove_unreferenced
from facegraph.services.runs import describe_run, queue_run
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.media import Source
from facegraph.store.vault import RUN_BUNDLES
from facegraph.values import Document
from facegraph.vectors import Vectors, unit_rows

_ROWS_A_READ = 500
_ROWS_A_WRITE = 20_000


def reembed(deps: Deps, name: str, model_name: str, *, actor: str, progress: Progress = silent) -> Document:
    """Gives the run that it queued. Nothing changes unless every face could be embedded again."""
    collection = read_collection(deps, name)
    model = resolve_model(deps.settings, model_name, detector=collection.photo_detector)
    if not collection.faces:
        raise InvalidInput(f"The collection {name!r} has no faces. Import photos into it with --model instead.")
    if collection.model == model.name:
        raise Conflict(
            f"The collection {name!r} has the model {model.name} already. `facegraph models list` has others."
        )
    with deps.graph.read() as tx:
        _require_idle(tx, collection)
    deps.require_space(4 * collection.rows * model.dimension)
    # They stay in memory until the end, so that an erasure meanwhile has no further file to reach.
    chunks = list(_embedded(deps, collection, range(collection.rows), model, progress))
    with deps.graph.read() as tx:
        begun_meanwhile = store.jobs.unfinished(tx, name)
    for job in begun_meanwhile:
        await_job(deps, job.id, progress)

    with deps.folder(collection).lock():
        now = read_collection(deps, name)
        if (now.uid, now.vector_file) != (collection.uid, collection.vector_file):
            raise Conflict(f"The collection {name!r} was replaced meanwhile. Start again.")
        chunks += _embedded(deps, now, range(collection.rows, now.rows), model, silent)
        changes: Document = {"dimension": model.dimension, "vector_file": f"vectors.{secrets.token_hex(4)}.f32"}
        deps.folder(replace(now, **changes)).append(0, _without_erased(chunks, deps.folder(now).vectors(now.rows)))
        try:
            for start in range(0, now.rows, _ROWS_A_WRITE):
                with locked(deps, name) as (tx, _):
                    store.media.unmark_edges(tx, name, start, start + _ROWS_A_WRITE)
            return _switch(deps, now, changes | {"model": model.name}, actor)
        finally:
            remove_unreferenced(deps, deps.folder(now), name)


def _switch(deps: Deps, before: Collection, changes: Document, actor: str) -> Document:
    """The commit point. What was measured in the old model's cosines goes with it."""
    name = before.name
    with locked(deps, name) as (tx, collection):
        _require_idle(tx, collection)
        if collection.last_run != before.last_run:
            raise Conflict(f"A run of {name!r} came between, so nothing was changed. Start again.")
        changes |= dict.fromkeys(("threshold", "calibration", *RUN_BUNDLES))
        changes |= {"epoch": collection.epoch + 1, "version": collection.version + 1, "changed": collection.seq}
        update_collection(tx, collection, **changes)
        audit(deps, tx, actor, "collection.reembed", name, model=changes["model"], before=collection.model)
        return describe_run(queue_run(deps, tx, replace(collection, **changes), {}, actor=actor))


def _require_idle(tx: Tx, collection: Collection) -> None:
    for job in store.jobs.unfinished(tx, collection.name):
        raise Conflict(f"{job.id} has not finished in {collection.name!r}. Wait for it or cancel it, and try again.")


def _embedded(
    deps: Deps, collection: Collection, rows: range, model: ModelSpec, progress: Progress
) -> Iterator[Vectors]:
    folder = deps.folder(collection)

    def embed(face: Source) -> Embedding:
        try:
            return embed_crop(folder.crop(face.row).read_bytes(), model)
        except FileNotFoundError:
            left, top, right, bottom = map(round, face.box or (0, 0, 0, 0))
            return embed_box(_original(face), (left, top, right, bottom), face.time, model)

    with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as threads:
        for start in range(0, len(rows), _ROWS_A_READ):
            progress("embed faces", start, len(rows))
            part = rows[start : start + _ROWS_A_READ]
            with deps.graph.read() as tx:
                faces = store.media.face_sources(tx, collection.name, list(part))
            vectors = np.zeros((len(part), model.dimension), np.float32)
            if faces:
                vectors[[face.row - part.start for face in faces]] = unit_rows(list(threads.map(embed, faces)))
            yield vectors


def _original(face: Source) -> Path:
    """Only a file with the recorded hash will do, whatever else now lies at one of its paths."""
    for path in map(path_of, face.uris or ()):
        if path.is_absolute() and path.is_file() and file_sha256(path) in (face.sha256, face.retagged):
            return path
    raise InvalidInput(
        f"The face {face.id!r} has no stored picture, and its file is at none of the paths that it was seen at. "
        "Import the folder again from where it is now, or erase that face. A face that came as an embedding cannot be "
        "carried to another model."
    )


def _without_erased(chunks: list[Vectors], old: Vectors) -> Iterator[Vectors]:
    start = 0
    for chunk in chunks:
        chunk[~old[start : start + len(chunk)].any(axis=1)] = 0
        start += len(chunk)
        yield chunk
