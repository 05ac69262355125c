"""Gives an identity a name, notes and metadata."""

import json
from collections.abc import Mapping, Sequence

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.limits import MAX_NAME_LENGTH, MAX_NOTE_LENGTH
from facegraph.services.browse import describe_identities
from facegraph.services.core import Deps, announce, audit, find_identity, heir_of, locked, writable_identity
from facegraph.services.corrections.trail import KEPT, with_edit
from facegraph.store import Collection, Identity, Tx
from facegraph.store.core import update_collection
from facegraph.store.metadata import patched
from facegraph.store.nodes import Edit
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
    """Set or, with None, remove the `name`, the `notes`, and keys of the `metadata`.

    `replacing` has the texts that the person started from. If one of them has changed since, that is a clash.
    """
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        edit_within(deps, tx, collection, identity_id, changes, actor=actor, version=version, replacing=replacing)
        return describe_identities(tx, name, [find_identity(tx, collection, identity_id)])[0]


def edit_within(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    identity_id: str,
    changes: Document,
    *,
    actor: str,
    version: int | None = None,
    replacing: Mapping[str, str] | None = None,
    step: str | None = None,
) -> list[str]:
    """Gives the ids that it changed, and raises only before it writes. With a `step`, `take_back` can undo it."""
    if unknown := changes.keys() - {*_LENGTHS, "metadata"}:
        raise InvalidInput(f"An identity has a name, notes and metadata, but no {min(unknown)!r}.")
    wanted: Document = {key: clean_text(key, changes[key], _LENGTHS[key]) for key in _LENGTHS.keys() & changes}
    identity = writable_identity(tx, collection, identity_id, version)
    metadata = changes.get("metadata") or {}
    new = _differing(identity, wanted | {"metadata": patched(identity.metadata, metadata)})
    was = replacing or {}
    if clash := sorted(key for key in new if key in was and _lines(getattr(identity, key)) != _lines(was[key])):
        raise Conflict(f"Someone else has changed the {' and '.join(clash)} of {identity_id}.", clash=clash)

    edits = [(identity, new)]
    # A key that is removed must not show through from an identity that merged into this one.
    if removed := {key: None for key, value in metadata.items() if value is None}:
        for _, old in store.browse.absorbed_with_metadata(tx, collection.name, [identity_id]):
            if less := _differing(old, {"metadata": patched(old.metadata, removed)}):
                edits.append((old, less))
    if not (fields := sorted({key for _, own in edits for key in own})):
        return []
    for one, own in edits:
        steps = [edit for edit in one.edits if edit["step"]]
        steps += [Edit(step=step, before=one.pick(*own), after=own)] if step else []
        _write(tx, collection, one, own, steps[-KEPT:] + [edit for edit in one.edits if not edit["step"]])
    announce(tx, collection, "named", by=actor, identities=[identity_id])
    # The words themselves stay out of the log, which no erasure reaches.
    audit(deps, tx, actor, "identity.edit", collection.name, identity=identity_id, fields=fields)
    return [one.id for one, _ in edits]


def take_back(deps: Deps, tx: Tx, collection: Collection, ids: Sequence[str], step: str, *, actor: str) -> bool:
    """Undo what `edit_within` did in that step, except to a value that has changed since. Says whether that was all."""
    whole = True
    for identity in store.core.identities_by_ids(tx, collection.name, ids):
        if not (edit := next((edit for edit in identity.edits if edit["step"] == step), None)):
            whole = False
            continue
        now, before, after = identity.pick(*edit["after"]), edit["before"], edit["after"]
        back = _reverted(now, before, after)
        if "metadata" in now:
            back["metadata"] = _reverted(now["metadata"], before["metadata"], after["metadata"])
        whole &= back == before
        _write(tx, collection, identity, _differing(identity, back), [one for one in identity.edits if one is not edit])
    shown = {ids[0], heir_of(tx, collection, ids[0])}
    announce(tx, collection, "named", by=actor, identities=sorted(shown))
    audit(deps, tx, actor, "identity.edit", collection.name, identity=ids[0], undoes=step)
    return whole


def _reverted(now: Document, before: Document, after: Document) -> Document:
    unchanged = {key for key in before.keys() | after.keys() if now.get(key) == after.get(key)}
    return {key: now[key] for key in now if key not in unchanged} | {
        key: before[key] for key in before if key in unchanged
    }


def _differing(identity: Identity, wanted: Document) -> Document:
    # As JSON, since 1 and True are equal in Python.
    return {key: value for key, value in wanted.items() if json.dumps(value) != json.dumps(getattr(identity, key))}


def _write(tx: Tx, collection: Collection, identity: Identity, new: Document, edits: list[Edit]) -> None:
    edits = with_edit(identity, edits, new, collection.seq)
    properties = new | {"_edits": json.dumps(edits) if edits else None}
    if "metadata" in new:
        text = json.dumps(new["metadata"], ensure_ascii=False) if new["metadata"] else None
        properties |= {"metadata": text, "_has_metadata": bool(text) or None}
    store.core.edit_identity(tx, collection.name, identity.id, properties)
    if "name" in new:
        store.corrections.drop_anchors(tx, collection.name, identity.id)
        if new["name"]:
            store.corrections.set_anchors(tx, collection.name, identity.id)
        update_collection(tx, collection, changed=collection.seq)


def _lines(text: str | None) -> list[str]:
    """A browser sends text back with line breaks of its own."""
    return (text or "").splitlines()
