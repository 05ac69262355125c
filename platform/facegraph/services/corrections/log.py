"""Reads the decisions that people have made."""

from facegraph import store
from facegraph.errors import NotFound
from facegraph.services.core import (
    DEFAULT_LIMIT,
    NEWEST,
    Cursors,
    Deps,
    Page,
    audit_read,
    find_face,
    find_identity,
    stable_read,
    storable,
)
from facegraph.store import Collection, Tx
from facegraph.store.corrections import Described
from facegraph.values import Document

FACES_SHOWN = 100
"""Of each side. `sizes` has the full numbers."""


def find_decision(tx: Tx, collection: Collection, decision_id: str) -> Described:
    ids = [decision_id] if storable(decision_id) else []
    if not (found := store.corrections.describe_decisions(tx, collection.name, ids, FACES_SHOWN)):
        raise NotFound(f"The collection {collection.name!r} has no decision {decision_id!r}.")
    return found[0]


def read_decision(tx: Tx, collection: Collection, decision_id: str) -> Document:
    return _describe(find_decision(tx, collection, decision_id))


def get_decision(deps: Deps, name: str, decision_id: str) -> Document:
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
    before = cursors.read(cursor, NEWEST)

    def read(tx: Tx, collection: Collection) -> list[Document]:
        if face is not None:
            rows = [find_face(tx, collection, face).row]
        elif identity is not None:
            rows = store.core.member_rows(tx, name, find_identity(tx, collection, identity).id)
        if face is None and identity is None:
            ids = store.corrections.decisions_before(tx, name, before, limit + 1)
        else:
            ids = store.corrections.decisions_on_rows(tx, name, rows, before, limit + 1)
        return list(map(_describe, store.corrections.describe_decisions(tx, name, ids, FACES_SHOWN)))

    found = stable_read(deps, name, read)
    audit_read(deps, actor, "decisions.list", name, face=face, identity=identity)
    return cursors.page(found, limit, lambda decision: decision["seq"])


def outcome(decision: Document) -> str:
    """Where its faces are now, in words."""
    first, second = (", ".join(homes) or "no identity" for homes in decision["now_in"])
    moved = "" if decision["undone"] or decision["moved"] is None else f"Faces moved: {decision['moved']:,}. "
    if first == second or not decision["sizes"][1]:
        return f"{moved}Its faces are now in {first}."
    return f"{moved}Its two sides are now in {first} and in {second}."


def _describe(found: Described) -> Document:
    return found.decision.model_dump() | {
        "faces": found.sides[0] + found.sides[1],
        "sides": list(found.sides),
        "sizes": list(found.sizes),
        "now_in": list(found.homes),
        "overruled_by": sorted(set(found.overruled_by)),
    }
