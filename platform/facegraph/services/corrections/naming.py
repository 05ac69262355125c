"""Gives an identity a name and notes."""

from collections.abc import Mapping

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.limits import MAX_NAME_LENGTH, MAX_NOTE_LENGTH
from facegraph.services.browse import describe_identity
from facegraph.services.core import Deps, announce, audit, find_identity, locked, writable_identity
from facegraph.store.core import update_collection
from facegraph.values import Document, is_unicode

_LENGTHS = {"name": MAX_NAME_LENGTH, "notes": MAX_NOTE_LENGTH}


def clean_text(what: str, text: object, longest: int) -> str | None:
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
    changes: Document,
    *,
    actor: str,
    version: int | None = None,
    replacing: Mapping[str, str] | None = None,
) -> Document:
    """Set or, with None, remove the `name` and `notes`.

    `replacing` has the texts that the person started from. If one of them has changed since, that is a clash.
    """
    if unknown := changes.keys() - _LENGTHS.keys():
        raise InvalidInput(f"An identity has a name and notes, but no {min(unknown)!r}.")
    cleaned = {key: clean_text(key, value, _LENGTHS[key]) for key, value in changes.items()}
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        identity = writable_identity(tx, collection, identity_id, version)
        now = {"name": identity.name, "notes": identity.notes}
        new = {key: value for key, value in cleaned.items() if value != now[key]}
        was = replacing or {}
        if clash := [key for key in new if key in was and _lines(now[key] or "") != _lines(was[key])]:
            raise Conflict(f"Someone else has changed the {' and '.join(clash)} of {identity_id}.", clash=clash)
        if new:
            store.core.edit_identity(tx, name, identity_id, new)
            announce(tx, collection, "named", by=actor, identities=[identity_id])
            # The words themselves stay out of the log, which no erasure reaches.
            audit(deps, tx, actor, "identity.edit", name, identity=identity_id, fields=sorted(new))
        if "name" in new:
            store.corrections.drop_anchors(tx, name, identity_id)
            if new["name"]:
                store.corrections.set_anchors(tx, name, identity_id)
            update_collection(tx, collection, changed=collection.seq)
        return describe_identity(find_identity(tx, collection, identity_id))


def _lines(text: str) -> list[str]:
    """A browser sends text back with line breaks of its own."""
    return text.splitlines()
