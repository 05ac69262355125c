"""Finds one face, media item or identity by the id that a user gave."""

from facegraph import store
from facegraph.errors import Conflict, FacegraphError, Gone, NotFound, PreconditionFailed
from facegraph.identities.lineage import Status, final_heir
from facegraph.services.core.consistency import storable
from facegraph.store import Collection, Face, Identity, Media, Tx


def find_face(tx: Tx, collection: Collection, face_id: str) -> Face:
    if not (storable(face_id) and (found := store.core.face_by_id(tx, collection.name, face_id))):
        raise NotFound(
            f"The collection {collection.name!r} has no face {face_id!r}. It may have been erased.", face=face_id
        )
    return found


def find_media(tx: Tx, collection: Collection, media_id: str) -> Media:
    if not (storable(media_id) and (found := store.core.media_by_id(tx, collection.name, media_id))):
        raise NotFound(
            f"The collection {collection.name!r} has no media item {media_id!r}. An imported file's id is its SHA-256."
        )
    return found


def find_identity(tx: Tx, collection: Collection, identity_id: str) -> Identity:
    """Whatever its status."""
    if not (storable(identity_id) and (found := store.core.identity_by_id(tx, collection.name, identity_id))):
        raise NotFound(f"The collection {collection.name!r} has no identity {identity_id!r}.", identity=identity_id)
    return found


def heir_of(tx: Tx, collection: Collection, identity_id: str) -> str:
    return final_heir(identity_id, lambda id_: find_identity(tx, collection, id_).merged_into)


def standing_identity(
    tx: Tx, collection: Collection, identity_id: str, if_merged: type[FacegraphError] = Conflict
) -> Identity:
    """One that is active or dissolved."""
    found = find_identity(tx, collection, identity_id)
    if found.status is Status.ERASED:
        raise Gone(f"The identity {identity_id} was erased.")
    if found.status is Status.MERGED:
        heir = heir_of(tx, collection, identity_id)
        raise if_merged(f"The identity {identity_id} was merged into {heir}. Use that id.", heir=heir)
    return found


def standing_heir(tx: Tx, collection: Collection, identity_id: str) -> Identity:
    """As `standing_identity`, but a merged id stands for its heir."""
    return standing_identity(tx, collection, heir_of(tx, collection, identity_id))


def dissolved(identity_id: str, found: Identity) -> Conflict:
    successors = found.successors or []
    advice = f"Use one of its successors: {', '.join(successors)}." if successors else "It has no faces."
    return Conflict(f"The identity {identity_id} has dissolved. {advice}", successors=successors)


def writable_identity(tx: Tx, collection: Collection, identity_id: str, version: int | None = None) -> Identity:
    found = standing_identity(tx, collection, identity_id)
    if found.status is Status.DISSOLVED:
        raise dissolved(identity_id, found)
    if version not in (None, found.version):
        raise PreconditionFailed(
            f"The identity {identity_id} is at version {found.version}, not {version}. Read it again."
        )
    return found
