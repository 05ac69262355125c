"""Changes a face's metadata, and with it what is known of the photo that it is in."""

from collections.abc import Callable
from contextlib import suppress

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.ingest.sightings import photo_of
from facegraph.limits import MAX_PAGE
from facegraph.services.core import Deps, announce, audit, find_face, locked
from facegraph.services.faces.appearances import appearance
from facegraph.services.faces.reading import describe_face
from facegraph.store import Collection, Face, Tx
from facegraph.store.core import update_collection
from facegraph.store.faces import Appearance, placed
from facegraph.store.metadata import patched, to_properties
from facegraph.values import Document

_ROWS_A_WRITE = 5000


def edit_face(
    deps: Deps,
    name: str,
    face_id: str,
    metadata: Document,
    *,
    actor: str,
    check: Callable[[Document], None] | None = None,
) -> Document:
    """Set the given metadata keys, and remove those given as None. `check` sees the face as it is, and may raise."""
    deps.require_space()
    with locked(deps, name) as (tx, collection):
        face = find_face(tx, collection, face_id)
        if check:
            check(describe_face(face))
        after = patched(face.metadata, metadata)
        old, new = to_properties(face.metadata), to_properties(after)
        if old != new:
            if (photo := photo_of(after)) != photo_of(face.metadata) and face.photo == photo_of(face.metadata):
                new["_photo"] = photo if photo >= 0 else None
                update_collection(tx, collection, has_media=True, changed=collection.seq)
            store.faces.edit_face(tx, name, face_id, dict.fromkeys(old) | new)
            if (seen := appearance(after, face.id)) != (before := appearance(face.metadata, face.id)):
                _move_appearance(tx, name, face, before, seen)
            announce(tx, collection, "metadata", rows=[face.row])
            audit(deps, tx, actor, "face.edit", name, face=face_id, fields=sorted(metadata))
        return describe_face(find_face(tx, collection, face_id))


def _move_appearance(tx: Tx, name: str, face: Face, before: Appearance | None, after: Appearance | None) -> None:
    """A corrected time or place corrects the Media node's. One that is removed gives way to another face's."""
    store.faces.drop_appearance(tx, name, face.id, before["media"] if before else None)
    if not after:
        return
    store.faces.create_appearances(tx, name, [placed(after, face.row)])
    if before and before["media"] == after["media"]:
        others = store.faces.media_face_page(tx, name, after["media"], [], -1, MAX_PAGE) or []
        told = [after, *filter(None, (appearance(other.face.metadata) for other in others))]
        changed = [key for key in ("place", "location") if after.get(key) != before.get(key)]
        changes = {key: next(filter(None, (seen.get(key) for seen in told)), None) for key in changed}
        if (after["taken_at"], after["utc_offset"]) != (before["taken_at"], before["utc_offset"]):
            dated = next((seen for seen in told if seen["taken_at"]), after)
            changes |= {"taken_at": dated["taken_at"], "utc_offset": dated["utc_offset"]}
        store.faces.edit_media(tx, name, after["media"], changes)


def complete_appearances(deps: Deps, collection: Collection) -> None:
    """Format 1 kept no offsets, and had no sightings. The faces' metadata tells both. Safe to repeat."""
    for start, end in collection.spans(_ROWS_A_WRITE):
        with deps.graph.read() as tx:
            faces = store.export.faces_in_rows(tx, collection.name, start, end)
        lacking = {}
        for face in faces:
            with suppress(InvalidInput):
                seen = appearance(face.metadata, face.id)
                if seen and (seen["uri"] is None or seen["utc_offset"] is not None):
                    lacking[face.row] = placed(seen, face.row)
        if lacking:
            with locked(deps, collection.name) as (tx, _):
                unseen = store.faces.complete_appearances(tx, collection.name, list(lacking.values()))
                store.faces.create_appearances(tx, collection.name, [lacking[row] for row in unseen])
