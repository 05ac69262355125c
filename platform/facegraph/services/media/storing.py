"""Stores analysed photos and videos, each with all its faces and pictures, in one transaction."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from facegraph import store
from facegraph.ingest.media import MediaResult, ModelSpec
from facegraph.ingest.media.folder import as_faces
from facegraph.services.core import Deps, audit
from facegraph.services.erasure import Erased
from facegraph.services.faces import Added, add_faces
from facegraph.store import Collection, Tx
from facegraph.store.durable import synced
from facegraph.values import Document, in_utc


def store_media(
    deps: Deps,
    name: str,
    results: Sequence[MediaResult],
    uris: Mapping[str, list[str]],
    model: ModelSpec,
    metadata: Document,
    *,
    live: bool,
    actor: str,
) -> Added:
    """`uris` has the names that each file was seen under, by its hash. Each new face gets the `metadata`."""
    ids = [face.id for result in results for face in result.faces]
    with deps.graph.read() as tx:
        # A known face keeps its vector, which differs a little from this one if it was made from a crop.
        known = {id_ for id_, *_ in store.faces.known_faces(tx, name, ids, False)}
    found = [
        ({**metadata, "media": uris[result.sha256][0], "media_id": result.sha256}, result.sha256, face)
        for result in results
        for face in result.faces
        if face.id not in known
    ]

    def record(tx: Tx, collection: Collection, rows: dict[str, int]) -> None:
        erased = Erased(deps, name)
        kept = [result for result in results if not erased.has_media(result.sha256)]
        store.media.record_media(tx, name, [_properties(result, uris[result.sha256]) for result in kept])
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


def _properties(result: MediaResult, uris: list[str]) -> Document:
    taken_at = None
    if moment := result.taken_at:
        with suppress(OverflowError):
            taken_at = in_utc(moment).isoformat()
    shown = {key: getattr(result, key) for key in ("sha256", "kind", "width", "height", "location")}
    return shown | {"uris": uris, "taken_at": taken_at, "faces": len(result.faces)}


def _write(path: Path, picture: bytes | None) -> None:
    if picture:
        with synced(path) as file:
            file.write(picture)
