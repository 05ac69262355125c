"""Reads the decisions that people have made."""

from typing import Any

from facegraph.errors import NotFound
from facegraph.services import lookup
from facegraph.services.consistency import stable_read, storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.services.paging import DEFAULT_LIMIT, NEWEST, Cursors, Page
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

FACES_SHOWN = 100
"""Of each side. `sizes` has the full numbers."""

_SHOWN = ("id", "kind", "by", "at", "note", "identities", "moved", "undone", "undone_by", "undone_at", "seq")


def read_decision(tx: Tx, collection: Collection, decision_id: str) -> dict[str, Any]:
    if not (found := _described(tx, collection, [decision_id] if storable(decision_id) else [])):
        raise NotFound(f"The collection {collection.name!r} has no decision {decision_id!r}.")
    return found[0]


def get_decision(deps: Deps, name: str, decision_id: str) -> dict[str, Any]:
    return stable_read(deps, name, lambda tx, collection: read_decision(tx, collection, decision_id))


def list_decisions(
    deps: Deps,
    name: str,
    *,
    face: str | None = None,
    identity: str | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    actor: str,
) -> Page:
    """Newest first, undone ones included. `face` and `identity` keep those that bind it or any of its faces."""
    cursors = Cursors(deps, "decisions", name, face, identity)
    window = {"collection": name, "before": cursors.read(cursor, NEWEST), "limit": limit + 1}

    def read(tx: Tx, collection: Collection) -> list[dict[str, Any]]:
        if face is not None:
            ids = tx.column("decisions_on_rows", rows=[lookup.face(tx, collection, face)["_row"]], **window)
        elif identity is not None:
            rows = tx.value("member_rows", collection=name, id=lookup.identity(tx, collection, identity)["id"])
            ids = tx.column("decisions_on_rows", rows=rows, **window)
        else:
            ids = tx.column("decisions_before", **window)
        return _described(tx, collection, ids)

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "decisions.list", name, face=face, identity=identity)
    return cursors.page(found, limit, lambda decision: decision["seq"])


def outcome(decision: dict[str, Any]) -> str:
    """Where its faces are now, in words."""
    first, second = (", ".join(homes) or "no identity" for homes in decision["now_in"])
    moved = "" if decision["undone"] or decision["moved"] is None else f"Faces moved: {decision['moved']:,}. "
    if first == second or not decision["sizes"][1]:
        return f"{moved}Its faces are now in {first}."
    return f"{moved}Its two sides are now in {first} and in {second}."


def _described(tx: Tx, collection: Collection, ids: list[str]) -> list[dict[str, Any]]:
    return [
        {name: found["decision"].get(name) for name in _SHOWN}
        | {
            "faces": found["sides"][0] + found["sides"][1],
            "sides": found["sides"],
            "sizes": found["sizes"],
            "now_in": found["homes"],
            "overruled_by": sorted(set(found["overruled_by"])),
        }
        for found in tx.all("describe_decisions", collection=collection.name, ids=ids, shown=FACES_SHOWN)
    ]
