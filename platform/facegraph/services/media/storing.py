"""Stores analysed photos and videos, each with all its faces and pictures, in one transaction."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from facegraph import store
from facegraph.ingest.media import MediaResult, ModelSpec
from facegraph.ingest.media.folder import as_faces
from facegraph.services.core import Deps, audit
from facegraph.services.erasure import Erased
from facegraph.services.faces import Added, add_faces
from facegraph.store import Collection, Tx
from facegraph.store.durable import synced
from facegraph.values import Document, in_utc, utc_offset


@dataclass(frozen=True)
class Analysed:
    result: MediaResult  # with the faces to store
    uris: list[str]
    found: int  # all the faces that the file is known to show
    finder: str  # see `finder_of`. Anything else says that no one analysis gives just those faces


def finder_of(model: ModelSpec) -> str:
    """Equal for two analyses that give a file the same faces, with the same ids."""
    return f"{model.detector} {model.min_face}" if model.min_face else model.detector


def store_media(
    deps: Deps, name: str, items: Sequence[Analysed], model: ModelSpec, metadata: Document, *, live: bool, actor: str
) -> Added:
    """Each new face gets the `metadata`."""
    ids = [face.id for item in items for face in item.result.faces]
    with deps.graph.read() as tx:
        # A known face keeps its vector, which differs a little from this one if it was made from a crop.
        known = {id_ for id_, *_ in store.faces.known_faces(tx, name, ids, False)}
    found = [
        ({**metadata, "media": item.uris[0], "media_id": item.result.sha256}, item.result.sha256, face)
        for item in items
        for face in item.result.faces
        if face.id not in known
    ]

    def record(tx: Tx, collection: Collection, rows: dict[str, int]) -> None:
        erased = Erased(deps, name)
        allowed = [item for item in items if not erased.has_media(item.result.sha256)]
        store.media.record_media(tx, name, list(map(_properties, allowed)))
        kept = [item.result for item in allowed]
        audit(deps, tx, actor, "media.add", name, media=[result.sha256 for result in kept])
        folder = deps.folder(collection)
        for result in kept if collection.keep_pictures else ():
            for face in result.faces:
                if face.id in rows:
                    _write(folder.crop(rows[face.id]), face.crop)
            # A face that is not new may be an erased one, which the preview would show.
            if all(face.id in rows for face in result.faces):
                _write(folder.preview(result.sha256), result.preview)

    added = add_faces(deps, name, as_faces(found, model), actor=actor, live=live, also=record)
    return Added(added.states + ["unchanged"] * len(known), added.notes)


def time_and_place(result: MediaResult) -> Document:
    when: Document = {"taken_at": None, "utc_offset": None}
    if moment := result.taken_at:
        with suppress(OverflowError):
            when = {"taken_at": in_utc(moment).isoformat(), "utc_offset": utc_offset(moment)}
    return when | {"location": result.location}


def _properties(item: Analysed) -> Document:
    shown = {key: getattr(item.result, key) for key in ("sha256", "kind", "width", "height")}
    return shown | time_and_place(item.result) | {"uris": item.uris, "faces": item.found, "finder": item.finder}


def _write(path: Path, picture: bytes | None) -> None:
    if picture:
        with synced(path) as file:
            file.write(picture)
