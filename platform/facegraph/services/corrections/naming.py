"""Changes what people say about an identity or a face."""

from collections.abc import Callable, Mapping
from typing import Any

from facegraph.errors import Conflict, InvalidInput
from facegraph.limits import MAX_NAME_LENGTH, MAX_NOTE_LENGTH, MAX_PAGE
from facegraph.services import lookup
from facegraph.services.appearances import appearance
from facegraph.services.consistency import locked, update_collection
from facegraph.services.deps import Deps
from facegraph.services.events import announce, audit
from facegraph.store.graph import Tx
from facegraph.store.metadata import check_metadata, from_properties, to_properties
from facegraph.values import is_unicode

_LENGTHS = {"name": MAX_NAME_LENGTH, "notes": MAX_NOTE_LENGTH}


def clean_text(what: str, text: Any, longest: int) -> str | None:
    """Without the space around it, and None if nothing is left."""
    if text is None:
        return None
    if not isinstance(text, str) or len(text) > longest or not is_unicode(text):
        raise InvalidInput(f"The {what} must be valid text of up to {longest:,} characters.")
    return text.strip() or None


def edit_identity(
    deps: Deps,
    name: str,
    identity_id: str,
    changes: Mapping[str, Any],
    *,
    actor: str,
    version: int | None = None,
    replacing: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Set or, with None, remove the `name` and `notes`. Gives the identity's properties.

    `replacing` has the texts that the person started from. If one of them has changed since, that is a clash.
    """
    if unknown := changes.keys() - _LENGTHS.keys():
        raise InvalidInput(f"An identity has a name and notes, but no {min(unknown)!r}.")
    cleaned = {key: clean_text(key, value, _LENGTHS[key]) for key, value in changes.items()}
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        identity = lookup.writable_identity(tx, collection, identity_id, version)
        new = {key: value for key, value in cleaned.items() if value != identity.get(key)}
        was = replacing or {}
        if clash := [key for key in new if key in was and _lines(identity.get(key, "")) != _lines(was[key])]:
            raise Conflict(f"Someone else has changed the {' and '.join(clash)} of {identity_id}.", clash=clash)
        if new:
            tx.run("edit_identity", collection=name, id=identity_id, changes=new)
            announce(tx, collection, "named", by=actor, identities=[identity_id])
            # The words themselves stay out of the log, which no erasure reaches.
            audit(deps, tx, actor, "identity.edit", name, identity=identity_id, fields=sorted(new))
        if "name" in new:
            tx.run("drop_anchors", collection=name, id=identity_id)
            if new["name"]:
                tx.run("set_anchors", collection=name, id=identity_id)
            update_collection(tx, collection, changed=collection.seq)
        return lookup.identity(tx, collection, identity_id)


def _lines(text: str) -> list[str]:
    """A browser sends text back with line breaks of its own."""
    return text.splitlines()


def edit_face(
    deps: Deps,
    name: str,
    face_id: str,
    metadata: Mapping[str, Any],
    *,
    actor: str,
    check: Callable[[dict[str, Any]], None] | None = None,
) -> dict[str, Any]:
    """Set the given metadata keys, and remove those given as None. Gives the face's properties."""
    check_metadata(metadata)
    deps.require_space()
    with locked(deps, name) as (tx, collection):
        face = lookup.face(tx, collection, face_id)
        if check:
            check(face)
        before = from_properties(face)
        after = {
            key: value for key, value in {**before, **metadata}.items() if value is not None or key not in metadata
        }
        check_metadata(after)
        old, new = to_properties(before), to_properties(after)
        if old != new:
            tx.run("edit_face", collection=name, id=face_id, changes=dict.fromkeys(old) | new)
            if appearance(after) != appearance(before):
                _move_appearance(tx, name, face, appearance(before) or {}, appearance(after) or {})
            announce(tx, collection, "metadata", rows=[face["_row"]])
            audit(deps, tx, actor, "face.edit", name, face=face_id, fields=sorted(metadata))
        return lookup.face(tx, collection, face_id)


def _move_appearance(tx: Tx, name: str, face: Mapping[str, Any], before: dict[str, Any], after: dict[str, Any]) -> None:
    """A corrected time or place corrects the Media node's. One that is removed gives way to another face's."""
    tx.run("drop_appearance", collection=name, id=face["id"], media=before.get("media"))
    if not after:
        return
    tx.run("create_appearances", collection=name, appearances=[after | {"row": face["_row"]}])
    if before.get("media") == after["media"]:
        faces = tx.value("media_face_page", collection=name, id=after["media"], after=-1, filters=[], limit=MAX_PAGE)
        told = [after, *(appearance(from_properties(other)) or {} for other, _ in faces)]
        changes = {
            key: next((seen[key] for seen in told if seen.get(key)), None)
            for key in ("taken_at", "place", "location")
            if after[key] != before[key]
        }
        tx.run("edit_media", collection=name, id=after["media"], changes=changes)
