"""Adds faces to a collection: all of them, or none."""

import json
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from facegraph.errors import NotFound
from facegraph.ingest.faces import Faces
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, audit, check_model, check_name, locked, put_collection, read_collection
from facegraph.services.faces.intake import CHUNK, Incoming, Sorting, check_faces, sort_faces, unit_chunks
from facegraph.services.faces.nodes import carry_out, count_added, end_step, finish_earlier, write_batches
from facegraph.services.jobs import create_job, new_job_id, seize
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.faces import Batch, placed
from facegraph.store.jobs import Import, Job
from facegraph.store.metadata import to_properties
from facegraph.values import Document

Also = Callable[[Tx, Collection, dict[str, int]], None]

_BATCH_BYTES = 8 * 2**20
_GRAPH_BYTES_A_FACE = 600


@dataclass(frozen=True)
class Added:
    states: list[str]  # for each face: added, unchanged, or erased if the ledger has it
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, faces: Faces, sorting: Sorting) -> "Added":
        return cls(sorting.states, _notes(faces, sorting))

    @property
    def counts(self) -> dict[str, int]:
        return {"added": 0, "unchanged": 0, "erased": 0, **Counter(self.states)}


def add_faces(
    deps: Deps,
    name: str,
    faces: Faces,
    *,
    actor: str,
    live: bool = True,
    also: Also | None = None,
    progress: Progress = silent,
) -> Added:
    """`live` faces get an identity from the quick worker, and others at the next run.

    `also` is given the rows of the new faces by id, in the one transaction that creates them all.
    """
    check_name(name)
    faces = check_faces(faces, progress)
    deps.require_space(len(faces.ids) * _GRAPH_BYTES_A_FACE + 4 * faces.embeddings.size)
    try:
        collection = read_collection(deps, name)
    except NotFound:
        collection, _ = put_collection(deps, name, {}, actor=actor)
    with deps.folder(collection).lock():
        collection = _same(collection, read_collection(deps, name))
        check_model(collection, faces.model, None)
        sorting = sort_faces(deps, collection, faces)
        claim = _store(deps, collection, faces, sorting, actor, live, also, progress)
    if claim:
        carry_out(deps, claim, progress)
    if "unchanged" in sorting.states:
        finish_earlier(deps, name, progress)
    return Added.of(faces, sorting)


def import_faces(deps: Deps, name: str, faces: Faces, *, actor: str, progress: Progress = silent) -> Added:
    return add_faces(deps, name, faces, actor=actor, live=False, progress=progress)


def _same(before: Collection, now: Collection) -> Collection:
    if now.uid != before.uid:
        raise NotFound(f"The collection {now.name!r} was erased meanwhile. Send the faces again.")
    return now


def _store(
    deps: Deps,
    collection: Collection,
    faces: Incoming,
    sorting: Sorting,
    actor: str,
    live: bool,
    also: Also | None,
    progress: Progress,
) -> Job | None:
    """Commits a few faces at once. For many, commits a job that names their files, and gives the claim to it."""
    new, first_row = sorting.new, collection.rows
    if not len(new):
        if also:
            with locked(deps, collection.name) as (tx, now):
                also(tx, now, {})
        return None
    dimension = faces.embeddings.shape[1]
    folder = deps.folder(replace(collection, dimension=dimension))
    progress("store vectors", 0, 1)
    # The graph is the commit point: a crash before it leaves only rows and files that the sweeper removes.
    folder.append(first_row, unit_chunks(faces, new))
    batches = batches_of(faces, new, first_row, live)
    opening = list(islice(batches, 2))
    job_id = new_job_id(Import) if len(opening) > 1 and not also else None
    if job_id:
        folder.save(f"{job_id}.faces", {}, chain(opening, batches))

    with locked(deps, collection.name) as (tx, now):
        check_model(replace(_same(collection, now), rows=1), faces.model, dimension if now.dimension else None)
        if claim := _commit_rows(deps, tx, replace(now, rows=first_row), faces, new, actor, job_id):
            return claim
        write_batches(deps, tx, now, [*opening, *batches])
        if also:
            rows = {faces.ids[at]: row for row, at in enumerate(new.tolist(), first_row)}
            also(tx, replace(now, dimension=dimension), rows)
    return None


def record_loaded(
    deps: Deps, name: str, faces: Incoming, new: NDArray[np.int64], batches: Sequence[Batch], *, actor: str
) -> None:
    """Leave the traces of an import into a new collection, whose vectors and nodes are there already."""
    with locked(deps, name) as (tx, now):
        claim = _commit_rows(deps, tx, now, faces, new, actor, new_job_id(Import) if len(batches) > 1 else None)
        if not isinstance(claim, Import):
            count_added(tx, now, batches)
            return
    for step, batch in enumerate(batches):
        with locked(deps, name) as (tx, now):
            count_added(tx, now, [batch])
            end_step(deps, tx, claim, step, len(batches))


def grown(collection: Collection, faces: Incoming, count: int) -> Document:
    """What changes in a collection that takes `count` of these faces."""
    return {
        "rows": collection.rows + count,
        "dimension": faces.embeddings.shape[1],
        "model": collection.model or faces.model,
        "has_photos": collection.has_photos or faces.weak is not None or faces.photo is not None,
        "has_media": collection.has_media or faces.together is not None,
    }


def _commit_rows(
    deps: Deps, tx: Tx, now: Collection, faces: Incoming, new: NDArray[np.int64], actor: str, job_id: str | None
) -> Job | None:
    update_collection(tx, now, **grown(now, faces, len(new)))
    audit(deps, tx, actor, "faces.add", now.name, count=len(new), first=faces.ids[new[0]], last=faces.ids[new[-1]])
    if not job_id:
        return None
    job = partial(create_job, deps, tx, now, Import, {}, actor=actor, job_id=job_id, committed=True)
    return seize(deps, tx, job(first_row=now.rows, end_row=now.rows + len(new), staged=f"{job_id}.faces"))


def batches_of(faces: Incoming, new: NDArray[np.int64], first_row: int, live: bool) -> Iterator[Batch]:
    """Each fits a transaction, in number and in bytes."""
    salt = secrets.randbits(30) << 32  # keeps this call's photo numbers apart from another's

    def empty() -> Batch:
        return {"first_row": first_row, "ids": [], "properties": [], "appearances": [], "live": live}

    batch, size = empty(), 0
    bare = not faces.metadata and faces.weak is None and faces.photo is None
    for at in new.tolist():
        batch["ids"].append(faces.ids[at])
        if not bare:
            metadata = (faces.metadata[at] if faces.metadata else None) or {}
            properties = to_properties(metadata)
            if faces.weak is not None and faces.weak[at]:
                properties["_weak"] = True
            if faces.photo is not None and faces.photo[at] >= 0:
                properties["_photo"] = salt + int(faces.photo[at])
            elif faces.together is not None and faces.together[at] >= 0:
                properties["_photo"] = int(faces.together[at])
            batch["properties"].append(properties)
            size += len(json.dumps(properties)) + 100 * len(properties)
            if seen := faces.seen[at]:
                batch["appearances"].append(placed(seen, first_row))
        first_row += 1
        if len(batch["ids"]) == CHUNK or size > _BATCH_BYTES:
            yield batch
            batch, size = empty(), 0
    if batch["ids"]:
        yield batch


def _notes(faces: Faces, sorting: Sorting) -> list[str]:
    notes = []
    if erased := [id_ for id_, state in zip(faces.ids, sorting.states, strict=True) if state == "erased"]:
        notes.append(
            f"Skipped {len(erased):,} that were erased earlier: {', '.join(map(repr, erased[:10]))}. "
            "An admin can allow one back with `facegraph lift`, or POST ledger/lift."
        )
    if sorting.other_metadata:
        notes.append(
            f"{sorting.other_metadata:,} known faces came with other metadata, and keep what they had. "
            "To change it, PATCH the face."
        )
    return notes
