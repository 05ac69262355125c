"""Finds faces, and reads one with its neighbours and its picture."""

import json
from collections.abc import Mapping, Sequence

from facegraph import store
from facegraph.errors import InvalidInput, NotFound
from facegraph.services.core import (
    DEFAULT_LIMIT,
    Cursors,
    Deps,
    Page,
    as_published,
    audit_read,
    find_face,
    find_media,
    stable_read,
    storable,
)
from facegraph.store import Collection, Face, Tx
from facegraph.store.faces import Sighting
from facegraph.store.metadata_filter import Filter
from facegraph.values import Document, is_unicode


def describe_face(face: Face) -> Document:
    return face.pick("id", "identity_id", "confidence", "identity_quality", "face_quality", "ignored", "metadata")


def get_face(deps: Deps, name: str, face_id: str, *, actor: str) -> Document:
    face = stable_read(deps, name, lambda tx, collection: find_face(tx, collection, face_id))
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
    likely = [one.for_cypher() for one in filters]

    def fetch(tx: Tx, collection: Collection, after: int) -> list[Sighting]:
        if media is None:
            return [Sighting(face=face) for face in store.faces.face_page(tx, name, likely, after, limit + 1)]
        if must_exist:
            find_media(tx, collection, media)
        return (storable(media) and store.faces.media_face_page(tx, name, media, likely, after, limit + 1)) or []

    def read(tx: Tx, collection: Collection) -> list[Sighting]:
        found, after = list[Sighting](), cursors.read(cursor, -1)
        while True:
            batch = fetch(tx, collection, after)
            found += [seen for seen in batch if all(one.admits(seen.face.metadata) for one in filters)]
            if len(found) > limit or len(batch) <= limit:
                return found
            after = batch[-1].face.row

    found, collection = stable_read(deps, name, lambda tx, collection: (read(tx, collection), collection))
    items = [describe_face(one.face) | ({} if media is None else {"box": one.box, "time": one.time}) for one in found]
    page = cursors.page(items, limit, lambda _: found[limit - 1].face.row)
    audit_read(deps, actor, "faces.list", name, media=media, metadata=wanted, count=len(page.items))
    return as_published(page, collection)


def face_neighbours(
    deps: Deps, name: str, face_id: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    """The faces that its SIMILAR_TO edges lead to, the most similar first."""
    cursors = Cursors(deps, "neighbours", name, face_id)
    skip = cursors.read(cursor, 0)

    def read(tx: Tx, collection: Collection) -> list[Document]:
        find_face(tx, collection, face_id)
        return [
            describe_face(found.face) | found.model_dump(exclude={"face"})
            for found in store.faces.neighbour_page(tx, name, face_id, skip, limit=limit + 1)
        ]

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "face.neighbours", name, face=face_id)
    return cursors.page(found, limit, lambda _: skip + limit)


def face_crop(deps: Deps, name: str, face_id: str, *, actor: str) -> bytes:
    """A JPEG."""

    def read(tx: Tx, collection: Collection) -> bytes:
        try:
            return deps.folder(collection).crop(find_face(tx, collection, face_id).row).read_bytes()
        except FileNotFoundError as error:
            raise NotFound(
                f"The face {face_id!r} has no picture. Only faces from photos and video have one, and only where "
                "the collection keeps pictures."
            ) from error

    picture = stable_read(deps, name, read)
    audit_read(deps, actor, "face.crop", name, face=face_id)
    return picture
