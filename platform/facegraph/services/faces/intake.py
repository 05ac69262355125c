"""Checks incoming faces, and sorts them into new, known and erased. Nothing here writes.

The path of a face:

1. `api/new_faces.py`, or `ingest/`: reads a body or a file as `Faces`.

2. `services/faces/intake.py`: checks them, and parses each one's time and place, once, into `Incoming`. Sorts them into
new, known and erased.

3. `services/faces/adding.py`: syncs the vectors to the vault.

4. `services/faces/nodes.py`: creates the nodes: in that commit, or as a job if they are many.

5. `services/live/assignment.py`: the quick worker gives a posted face its identity and edges. An imported one waits for
a run.

6. `services/scores/rescoring.py`: the identity's scores follow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.ingest.faces import Faces
from facegraph.ingest.sightings import photo_of
from facegraph.limits import MAX_ID_LENGTH
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, storable
from facegraph.services.erasure import Erased
from facegraph.services.faces.appearances import appearance
from facegraph.services.jobs import unfinished
from facegraph.store import Collection, Face
from facegraph.store.faces import Appearance
from facegraph.store.jobs import Import
from facegraph.store.metadata import check_metadata
from facegraph.store.vault import Folder
from facegraph.values import Document
from facegraph.vectors import Vectors, as_matrix, faults, unit_rows

CHUNK = 10_000
_ROWS_A_COPY = 500  # so that a batch is never in memory twice
# Rounding in half precision moves a unit vector by less than this, and another picture by far more.
_SAME_VECTOR = 2e-3


@dataclass(frozen=True)
class Sorting:
    states: list[str]  # for each face: added, unchanged or erased
    new: NDArray[np.int64]  # the positions of the added
    other_metadata: int  # known faces that came with other metadata than they have


@dataclass(frozen=True)
class Incoming(Faces):
    """Faces that have passed every check that needs no store, with their time and place parsed."""

    seen: Sequence[Appearance | None] = ()  # for each face
    together: NDArray[np.int64] | None = None  # for each face with no `photo`: the one that its metadata names


def check_faces(faces: Faces, progress: Progress = silent) -> Incoming:
    matrix = as_matrix(faces.embeddings)
    for start in range(0, len(matrix), CHUNK):
        progress("check", start, len(matrix))
        for offset in faults(matrix[start : start + CHUNK]):
            _unit(faces, [start + offset])
    seen = []
    for row, face_id in enumerate(faces.ids):
        try:
            seen.append(check_face(face_id, faces.metadata[row] if faces.metadata else None))
        except InvalidInput as error:
            raise InvalidInput(f"Row {row} (face {face_id!r:.80}): {error}", row=row) from error
    told = faces.photo is None and any(one and one["uri"] is not None for one in seen)
    together = np.fromiter(map(photo_of, faces.metadata or ()), np.int64) if told else None
    return Incoming(**vars(faces), seen=seen, together=together)


def check_face(face_id: str, metadata: Document | None) -> Appearance | None:
    if not (storable(face_id) and face_id.strip(". ") and "\0" not in face_id):
        raise InvalidInput(f"An id has 1 to {MAX_ID_LENGTH} characters, not all dots or spaces, and no NUL.")
    if not metadata:
        return None
    check_metadata(metadata)
    return appearance(metadata, face_id)


def unit_chunks(faces: Faces, positions: NDArray[np.int64]) -> Iterator[Vectors]:
    for start in range(0, len(positions), _ROWS_A_COPY):
        yield _unit(faces, positions[start : start + _ROWS_A_COPY])


def sort_faces(deps: Deps, collection: Collection, faces: Incoming) -> Sorting:
    """Call it under the folder's lock, which keeps the collection's set of ids still."""
    _check_dimension(collection, faces)
    folder, erased = deps.folder(collection), Erased(deps, collection.name)
    stored = folder.vectors(collection.rows)
    with deps.graph.read() as tx:
        pending = [_staged_rows(folder.path, job.staged) for job in unfinished(tx, collection.name, Import)]

    states, other_metadata = ["added"] * len(faces.ids), 0
    first_seen: dict[str, int] = {}
    for start in range(0, len(states), CHUNK):
        ids = list(faces.ids[start : start + CHUNK])
        known = {id_: rows[id_] for rows in pending for id_ in ids if id_ in rows}
        if collection.rows:
            with deps.graph.read() as tx:
                found = store.faces.known_faces(tx, collection.name, ids, bool(faces.metadata))
            known |= {id_: row for id_, row, _ in found}
            place = {id_: at for at, id_ in enumerate(ids, start)}
            other_metadata += sum(_differs(faces, place[id_], face) for id_, _, face in found)
        unit = _unit(faces, range(start, start + len(ids))) if known or erased else None
        for at, id_ in enumerate(ids, start):
            earlier = first_seen.setdefault(id_, at)
            if unit is not None and id_ not in known and erased.has_face(id_, unit[at - start], _media(faces, at)):
                states[at] = "erased"
            elif unit is not None and id_ in known:
                _require_same(unit[at - start], stored[known[id_]], at, id_, "the collection has")
                states[at] = "unchanged"
            elif earlier != at:
                first, second = _unit(faces, [earlier, at])
                _require_same(first, second, at, id_, f"row {earlier} has")
                states[at] = "unchanged"
    return Sorting(states, np.flatnonzero([state == "added" for state in states]), other_metadata)


def _unit(faces: Faces, positions: Sequence[int] | NDArray[np.int64]) -> Vectors:
    first = int(positions[0])
    return unit_rows(np.asarray(faces.embeddings)[positions], [faces.ids[first]] * len(positions), first)


def _check_dimension(collection: Collection, faces: Faces) -> None:
    dimension = faces.embeddings.shape[1]
    if len(faces.ids) and collection.dimension not in (None, dimension):
        raise InvalidInput(
            f"The embedding in row 0 (face {faces.ids[0]!r}) has {dimension} values, but the collection "
            f"{collection.name!r} has the dimension {collection.dimension}. Use another collection for another model.",
            row=0,
        )


def _require_same(vector: Vectors, other: Vectors, row: int, face_id: str, who: str) -> None:
    if np.linalg.norm(vector - other) > _SAME_VECTOR:
        raise Conflict(
            f"Row {row} has the id {face_id!r}, which {who} with a different vector. Give it an id of its own. "
            "If it comes from a file with no ids, rename the file or give --ids.",
            row=row,
            face=face_id,
        )


def _media(faces: Incoming, at: int) -> str | None:
    return seen["media"] if (seen := faces.seen[at]) else None


def _differs(faces: Faces, at: int, known: Face | None) -> bool:
    given, kept = (faces.metadata[at] if faces.metadata else None) or {}, known.metadata if known else {}
    return any(key not in kept or kept[key] != value for key, value in given.items())


@lru_cache(maxsize=2)
def _staged_rows(path: Path, bundle: str) -> dict[str, int]:
    """The ids of an import that has committed, some of which have no node yet."""
    folder = Folder(path, 0)
    steps = (folder.document(bundle, number) for number in range(folder.step_count(bundle)))
    return {id_: row for step in steps for row, id_ in enumerate(step["ids"], step["first_row"])}
