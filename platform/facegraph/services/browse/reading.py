"""Reads one identity and its faces, and says where old ids stand today."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from facegraph import store
from facegraph.errors import Conflict, FacegraphError, InvalidInput
from facegraph.identities.lineage import Status, final_heir
from facegraph.limits import MAX_PAGE
from facegraph.metrics import MEASURES
from facegraph.services.browse.metadata import holders_of, metadata_of
from facegraph.services.core import (
    DEFAULT_LIMIT,
    Cursors,
    Deps,
    Page,
    audit_read,
    find_identity,
    stable_read,
    standing_identity,
    storable,
)
from facegraph.services.faces import describe_face
from facegraph.store import Collection, Identity, Interrupted, Tx
from facegraph.values import Document


class Merged(FacegraphError):
    """Ask for `details["heir"]` instead."""

    status = 307


@dataclass(frozen=True)
class Members(Page):
    status: Status = Status.ACTIVE
    version: int = 0
    successors: list[str] = field(default_factory=list)


def describe_identities(tx: Tx, name: str, identities: Sequence[Identity]) -> list[Document]:
    metadata = metadata_of(tx, name, identities)

    def describe(identity: Identity) -> Document:
        head = {"id": identity.id, "name": identity.name, "size": identity.size or 0}
        rest = identity.pick("status", "version", "notes", "created_at")
        return head | dict.fromkeys(MEASURES) | identity.measures | rest | metadata[identity.id]

    return list(map(describe, identities))


def readable_identity(tx: Tx, collection: Collection, identity_id: str) -> Identity:
    return standing_identity(tx, collection, identity_id, if_merged=Merged)


def get_identity(deps: Deps, name: str, identity_id: str, *, actor: str) -> Document:
    def read(tx: Tx, collection: Collection) -> Document:
        identity = readable_identity(tx, collection, identity_id)
        origins = store.browse.identity_origins(tx, name, identity_id)
        lineage: Document = {key: sorted(set(ids)) for key, ids in origins.items()}
        lineage["absorbed"] = store.browse.absorbed_descriptions(tx, name, identity_id, MAX_PAGE)
        return describe_identities(tx, name, [identity])[0] | lineage | {"successors": identity.successors or []}

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.view", name, identity=identity_id)
    return found


def identity_faces(
    deps: Deps, name: str, identity_id: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Members:
    """In the order of their ids. The pages of one walk are all of one version of the identity."""
    cursors = Cursors(deps, "members", name, identity_id)
    version, after = cursors.read(cursor, (0, ""))

    def read(tx: Tx, collection: Collection) -> Members:
        if version:
            now = find_identity(tx, collection, identity_id)
            if now.version != version and now.status != Status.ERASED:
                raise Conflict(f"The identity {identity_id} has changed since that cursor. Start again without one.")
        identity = readable_identity(tx, collection, identity_id)
        faces = store.core.members(tx, collection, identity, after, limit + 1)
        # A live face joins without a run, so stable_read would not notice it.
        if find_identity(tx, collection, identity_id).version != (version or identity.version):
            raise Interrupted("The identity changed during the request. Try again.")
        page = cursors.page(list(map(describe_face, faces)), limit, lambda face: [identity.version, face["id"]])
        standing = identity.status, identity.version, identity.successors or []
        return Members(page.items, page.next_cursor, *standing)

    members = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.faces", name, identity=identity_id, count=len(members.items))
    return members


def resolve_identities(deps: Deps, name: str, ids: Sequence[str], *, actor: str) -> list[Document]:
    """For each id its status, itself or its heir as `current_id`, and where the faces went if they scattered."""

    def read(tx: Tx, collection: Collection) -> dict[str, Identity]:
        known: dict[str, Identity] = {}
        wanted = set(filter(storable, ids))
        while wanted:
            found = store.core.identities_by_ids(tx, name, list(wanted))
            known |= {identity.id: identity for identity in found}
            wanted = {id_ for identity in found for id_ in _next(identity)} - known.keys()
        return known

    known = stable_read(deps, name, read)
    audit_read(deps, actor, "identities.resolve", name, identities=sorted(known.keys() & set(ids)))
    return [_standing(id_, known) for id_ in ids]


def look_up_identities(deps: Deps, name: str, key: str, value: str, *, actor: str) -> list[Document]:
    """As `resolve_identities`, for the ids that were given this metadata."""
    holders = stable_read(deps, name, lambda tx, _: holders_of(tx, name, key, [value]))
    if len(holders) > MAX_PAGE:
        raise InvalidInput(
            f"{len(holders):,} identities have that value, so it is no key. Filter the list by it instead."
        )
    return resolve_identities(deps, name, [holder.id for holder in holders], actor=actor)


def _next(identity: Identity) -> list[str]:
    return [identity.merged_into] if identity.merged_into else identity.successors or []


def _standing(identity_id: str, known: Mapping[str, Identity]) -> Document:
    answer = {"id": identity_id, "status": "unknown", "current_id": None, "successors": list[str]()}
    answer |= dict.fromkeys(("name", "version", "size"))
    if identity_id not in known:
        return answer
    heir = known[
        final_heir(identity_id, lambda id_: known[id_].merged_into if known[id_].merged_into in known else None)
    ]
    reached = [heir.id]
    for id_ in reached:
        reached += [later for later in _next(known[id_]) if later in known and later not in reached]
    successors = [id_ for id_ in reached[1:] if known[id_].status is Status.ACTIVE]
    found: Document = answer | {"status": known[identity_id].status, "successors": successors}
    if heir.status is Status.ACTIVE or (heir.status is Status.DISSOLVED and heir.id != identity_id):
        found |= {"current_id": heir.id, "name": heir.name, "version": heir.version, "size": heir.size or 0}
    return found
