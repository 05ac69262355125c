"""Finds one face or identity by the id that a user gave."""

from typing import Any

from facegraph.errors import Conflict, Gone, NotFound, PreconditionFailed
from facegraph.services.consistency import storable
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

Properties = dict[str, Any]


def face(tx: Tx, collection: Collection, face_id: str) -> Properties:
    if not (found := storable(face_id) and tx.value("face_by_id", collection=collection.name, id=face_id)):
        raise NotFound(
            f"The collection {collection.name!r} has no face {face_id!r}. It may have been erased.", face=face_id
        )
    return found


def identity(tx: Tx, collection: Collection, identity_id: str) -> Properties:
    """Whatever its status."""
    if not (found := storable(identity_id) and tx.value("identity_by_id", collection=collection.name, id=identity_id)):
        raise NotFound(f"The collection {collection.name!r} has no identity {identity_id!r}.", identity=identity_id)
    return found


def heir(tx: Tx, collection: Collection, start: Properties) -> str:
    """The id at the end of a chain of merges."""
    seen = {start["id"]}
    while start["status"] == "merged" and start["merged_into"] not in seen:
        start = identity(tx, collection, start["merged_into"])
        seen.add(start["id"])
    return str(start["id"])


def writable_identity(tx: Tx, collection: Collection, identity_id: str, version: int | None = None) -> Properties:
    found = identity(tx, collection, identity_id)
    if found["status"] == "erased":
        raise Gone(f"The identity {identity_id} was erased.")
    if found["status"] == "merged":
        final = heir(tx, collection, found)
        raise Conflict(f"The identity {identity_id} was merged into {final}. Use that id.", heir=final)
    if found["status"] == "dissolved":
        successors = found.get("successors", [])
        raise Conflict(f"The identity {identity_id} has dissolved. Use one of its successors.", successors=successors)
    if version is not None and version != found["version"]:
        raise PreconditionFailed(
            f"The identity {identity_id} is at version {found['version']}, not {version}. Read it again."
        )
    return found
