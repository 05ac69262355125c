"""Reads one identity and its faces, and says where old ids stand today."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from facegraph.errors import Conflict, FacegraphError, Gone
from facegraph.limits import MAX_PAGE
from facegraph.metrics import MEASURES
from facegraph.services import lookup
from facegraph.services.consistency import stable_read, storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.services.face_reads import describe_face
from facegraph.services.paging import DEFAULT_LIMIT, Cursors, Page
from facegraph.store.collection import Collection
from facegraph.store.graph import Interrupted, Tx

_SHOWN = ("id", "name", "size", *MEASURES, "status", "version", "notes", "created_at")


class Merged(FacegraphError):
    """Ask for `details["heir"]` instead."""

    status = 307


@dataclass(frozen=True)
class Members(Page):
    status: str = "active"
    version: int = 0
    successors: list[str] = field(default_factory=list)


def describe_identity(identity: Mapping[str, Any]) -> dict[str, Any]:
    return {key: identity.get(key) for key in _SHOWN} | {"size": identity.get("size") or 0}


def readable_identity(tx: Tx, collection: Collection, identity_id: str) -> dict[str, Any]:
    """The properties of an identity that is active or dissolved."""
    identity = lookup.identity(tx, collection, identity_id)
    if identity["status"] == "erased":
        raise Gone(f"The identity {identity_id} was erased.")
    if identity["status"] == "merged":
        heir = lookup.heir(tx, collection, identity)
        raise Merged(f"The identity {identity_id} was merged into {heir}. Use that id.", heir=heir)
    return identity


def get_identity(deps: Deps, name: str, identity_id: str, *, actor: str) -> dict[str, Any]:
    def read(tx: Tx, collection: Collection) -> dict[str, Any]:
        identity = readable_identity(tx, collection, identity_id)
        origins = tx.one("identity_origins", collection=name, id=identity_id) or {}
        lineage = {key: sorted(set(ids)) for key, ids in origins.items()}
        lineage["absorbed"] = tx.column("absorbed_descriptions", collection=name, id=identity_id, limit=MAX_PAGE)
        return describe_identity(identity) | lineage | {"successors": identity.get("successors", [])}

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.view", name, identity=identity_id)
    return found


def identity_faces(
    deps: Deps, name: str, identity_id: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Members:
    """In the order of their ids. The pages of one walk are all of one version of the identity."""
    cursors = Cursors(deps, "members", name, identity_id)
    version, after = cursors.read(cursor, (None, ""))

    def read(tx: Tx, collection: Collection) -> Members:
        if version is not None:
            now = lookup.identity(tx, collection, identity_id)
            if now["version"] != version and now["status"] != "erased":
                raise Conflict(f"The identity {identity_id} has changed since that cursor. Start again without one.")
        identity = readable_identity(tx, collection, identity_id)
        faces = tx.column("member_page", collection=name, id=identity_id, after=after, limit=limit + 1)
        # A live face joins without a run, so stable_read would not notice it.
        if lookup.identity(tx, collection, identity_id)["version"] != (version or identity["version"]):
            raise Interrupted("The identity changed during the request. Try again.")
        page = cursors.page(list(map(describe_face, faces)), limit, lambda face: [identity["version"], face["id"]])
        standing = identity["status"], identity["version"], identity.get("successors", [])
        return Members(page.items, page.next_cursor, *standing)

    members = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.faces", name, identity=identity_id, count=len(members.items))
    return members


def resolve_identities(deps: Deps, name: str, ids: Sequence[str], *, actor: str) -> list[dict[str, Any]]:
    """For each id its status, itself or its heir as `current_id`, and where the faces went if they scattered."""

    def read(tx: Tx, collection: Collection) -> dict[str, dict[str, Any]]:
        known: dict[str, dict[str, Any]] = {}
        wanted = set(filter(storable, ids))
        while wanted:
            found = tx.value("identities_by_ids", collection=name, ids=list(wanted))
            known |= {identity["id"]: identity for identity in found}
            wanted = {id_ for identity in found for id_ in _next(identity)} - known.keys()
        return known

    known = stable_read(deps, name, read)
    audit_read(deps, actor, "identities.resolve", name, identities=sorted(known.keys() & set(ids)))
    return [_standing(id_, known) for id_ in ids]


def _next(identity: Mapping[str, Any]) -> list[str]:
    return [identity["merged_into"]] if identity["status"] == "merged" else identity.get("successors") or []


def _standing(identity_id: str, known: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    reached = [identity_id] if identity_id in known else []
    for id_ in reached:
        reached += [later for later in _next(known[id_]) if later in known and later not in reached]
    # A chain of merges has one way to go, so it opens the list, and ends at the heir.
    heir = next((known[id_] for id_ in reached if known[id_]["status"] != "merged"), {})
    merged = heir.get("id") != identity_id
    current = heir if heir.get("status") == "active" or (merged and heir.get("status") == "dissolved") else {}
    return {
        "id": identity_id,
        "status": known[identity_id]["status"] if reached else "unknown",
        "current_id": current.get("id"),
        "successors": [id_ for id_ in reached if known[id_]["status"] == "active" and id_ != heir["id"]],
        **{key: current.get(key) for key in ("name", "version")},
        "size": current.get("size", 0) if current else None,
    }
