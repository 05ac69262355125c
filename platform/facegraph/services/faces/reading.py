"""Finds faces, and reads one with its neighbours and its picture."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from facegraph.errors import InvalidInput, NotFound
from facegraph.services import lookup
from facegraph.services.consistency import stable_read, storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.services.paging import DEFAULT_LIMIT, Cursors, Page
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.metadata import from_properties
from facegraph.store.metadata_filter import Filter
from facegraph.values import is_unicode


def describe_face(face: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **{key: face.get(key) for key in ("id", "identity_id", "confidence", "identity_quality")},
        "ignored": bool(face.get("_ignored")),
        "metadata": from_properties(face),
    }


def get_face(deps: Deps, name: str, face_id: str, *, actor: str) -> dict[str, Any]:
    face = stable_read(deps, name, lambda tx, collection: lookup.face(tx, collection, face_id))
    audit_read(deps, actor, "face.view", name, face=face_id)
    return describe_face(face)


def find_faces(
    deps: Deps,
    name: str,
    *,
    media: str | None = None,
    metadata: Mapping[str, Sequence[str]] | None = None,
    must_exist: bool = False,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """In input order. A face must have, for each key of `metadata`, one of the values, as text or as JSON spells it.

    `must_exist` makes an unknown media item an error, and not an empty list.
    """
    wanted = {key: list(values) for key, values in sorted((metadata or {}).items())}
    if not is_unicode(json.dumps(wanted, ensure_ascii=False)):
        raise InvalidInput("A metadata filter is not valid text. Send it as UTF-8.")
    cursors = Cursors(deps, "faces", name, media, wanted)
    filters = [Filter(key, texts) for key, texts in wanted.items()]
    window = {"collection": name, "filters": [one.for_cypher() for one in filters], "limit": limit + 1}

    def likely(tx: Tx, after: int) -> list[dict[str, Any]]:
        if media is None:
            return tx.column("face_page", after=after, **window)
        found = tx.value("media_face_page", id=media, after=after, **window) if storable(media) else None
        if found is None and must_exist:
            raise NotFound(f"The collection {name!r} has no media item {media!r}.")
        return [face | {"_seen": {"box": seen.get("box"), "time": seen.get("time")}} for face, seen in found or ()]

    def read(tx: Tx, collection: Collection) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        after = cursors.read(cursor, -1)
        while True:
            batch = likely(tx, after)
            found += [face for face in batch if all(one.admits(face) for one in filters)]
            if len(found) > limit or len(batch) <= limit:
                return found
            after = batch[-1]["_row"]

    page = cursors.page(stable_read(deps, name, read), limit, lambda face: face["_row"])
    audit_read(deps, actor, "faces.list", name, media=media, metadata=wanted, count=len(page.items))
    return Page([describe_face(face) | face.get("_seen", {}) for face in page.items], page.next_cursor)


def face_neighbours(
    deps: Deps, name: str, face_id: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    """The faces that its SIMILAR_TO edges lead to, the most similar first."""
    cursors = Cursors(deps, "neighbours", name, face_id)
    skip = cursors.read(cursor, 0)

    def read(tx: Tx, collection: Collection) -> list[dict[str, Any]]:
        lookup.face(tx, collection, face_id)
        return [
            describe_face(found["face"]) | {key: found["edge"].get(key) for key in ("similarity", "rank", "used")}
            for found in tx.all("neighbour_page", collection=name, id=face_id, skip=skip, limit=limit + 1)
        ]

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "face.neighbours", name, face=face_id)
    return cursors.page(found, limit, lambda _: skip + limit)


def face_crop(deps: Deps, name: str, face_id: str, *, actor: str) -> bytes:
    """A JPEG."""

    def read(tx: Tx, collection: Collection) -> bytes:
        try:
            return deps.folder(collection).crop(lookup.face(tx, collection, face_id)["_row"]).read_bytes()
        except FileNotFoundError as error:
            raise NotFound(
                f"The face {face_id!r} has no picture. Only faces from photos and video have one, and only where "
                "the collection keeps pictures."
            ) from error

    picture = stable_read(deps, name, read)
    audit_read(deps, actor, "face.crop", name, face=face_id)
    return picture
