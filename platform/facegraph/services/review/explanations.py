"""Says why two faces are in one identity, or what keeps them apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.identities.decisions import APART, TOGETHER, Decision
from facegraph.identities.paths import strongest_path
from facegraph.services import lookup
from facegraph.services.consistency import stable_read
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.store.collection import Collection
from facegraph.store.graph import Interrupted, Tx
from facegraph.vectors import Vectors

Face = Mapping[str, Any]

_DECISION = ("id", "kind", "by", "at", "note")


def explain(deps: Deps, name: str, first: str, second: str, *, actor: str) -> dict[str, Any]:
    if first == second:
        raise InvalidInput(f"Both faces are {first!r:.80}. Give two different faces.")

    def read(tx: Tx, collection: Collection) -> dict[str, Any]:
        a, b = (lookup.face(tx, collection, id_) for id_ in (first, second))
        if max(a["_row"], b["_row"]) >= collection.rows:
            raise Interrupted("The face has only just arrived. Try again.")
        vectors = deps.folder(collection).vectors(collection.rows)
        together = a.get("identity_id") is not None and a.get("identity_id") == b.get("identity_id")
        path, decisions = _joined(tx, collection, vectors, a, b) if together else ([], _parted(tx, collection, a, b))
        return {
            "together": together,
            "faces": [{key: face.get(key) for key in ("id", "identity_id", "confidence")} for face in (a, b)],
            "similarity": _cosine(vectors[a["_row"]], vectors[b["_row"]]),
            "weakest": min((step["similarity"] for step in path if step["via"] != "decision"), default=None),
            "path": path,
            "decisions": [{key: decision.get(key) for key in _DECISION} for decision in decisions],
        }

    answer = stable_read(deps, name, read)
    audit_read(deps, actor, "faces.explain", name, faces=[first, second])
    return answer


def _joined(
    tx: Tx, collection: Collection, vectors: Vectors, a: Face, b: Face
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The path, and the decisions that lie on it or bind both faces."""
    where = {"collection": collection.name, "identity": a["identity_id"]}
    members = tx.all("identity_used_edges", **where, rows=collection.rows)
    place = {member["row"]: at for at, member in enumerate(members)}
    if not {a["_row"], b["_row"]} <= place.keys():
        raise Interrupted("The faces moved during the request. Try again.")
    edges = [
        (at, place[row], similarity)
        for at, member in enumerate(members)
        for row, similarity in member["edges"]
        if row in place
    ]
    table = np.array(edges, np.float64).reshape(-1, 3)

    found = tx.all("identity_bindings", **where, kinds=sorted(TOGETHER))
    decisions = [
        Decision(
            d["id"],
            d["kind"],
            ([place[r] for r in d["first"] if r in place], [place[r] for r in d["second"] if r in place]),
        )
        for d in found
    ]
    theirs, ends = vectors[list(place)], (place[a["_row"]], place[b["_row"]])
    links = strongest_path(theirs, table[:, :2].astype(np.int64), table[:, 2], decisions, *ends)
    path = [
        {
            "source": members[link.source]["id"],
            "target": members[link.target]["id"],
            "similarity": _cosine(theirs[link.source], theirs[link.target]),
            "via": link.via,
            "decision": link.decision,
        }
        for link in links
    ]
    # Where no edge crosses a gap, a decision that binds both its ends may be all that holds the parts together.
    pairs = [ends, *((link.source, link.target) for link in links if link.via == "closest")]
    relevant = {link.decision for link in links} | {
        decision.id for decision in decisions for pair in pairs if set(pair) <= set(decision.faces)
    }
    return path, [decision for decision in found if decision["id"] in relevant]


def _parted(tx: Tx, collection: Collection, a: Face, b: Face) -> list[dict[str, Any]]:
    """The decisions that keep the two identities apart, or that set either face aside."""
    return tx.column(
        "decisions_between",
        collection=collection.name,
        identities=[a.get("identity_id"), b.get("identity_id")],
        faces=[a["id"], b["id"]],
        kinds=sorted(APART),
    )


def _cosine(first: Vectors, second: Vectors) -> float:
    return round(float(np.clip(first @ second, -1, 1)), 6)
