"""Says why two faces are in one identity, or what keeps them apart."""

import numpy as np

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.identities.decisions import Decision
from facegraph.identities.kinds import APART, TOGETHER
from facegraph.identities.paths import strongest_path
from facegraph.services.core import Deps, audit_read, find_face, stable_read
from facegraph.store import Collection, Face, Interrupted, Tx
from facegraph.store.corrections import Verdict
from facegraph.values import Document
from facegraph.vectors import Vectors

_DECISION = ("id", "kind", "by", "at", "note")


def explain(deps: Deps, name: str, first: str, second: str, *, actor: str) -> Document:
    if first == second:
        raise InvalidInput(f"Both faces are {first!r:.80}. Give two different faces.")

    def read(tx: Tx, collection: Collection) -> Document:
        a, b = (find_face(tx, collection, id_) for id_ in (first, second))
        if max(a.row, b.row) >= collection.rows:
            raise Interrupted("The face has only just arrived. Try again.")
        vectors = deps.folder(collection).vectors(collection.rows)
        together = a.identity_id is not None and a.identity_id == b.identity_id
        path, decisions = _joined(tx, collection, vectors, a, b) if together else ([], _parted(tx, collection, a, b))
        return {
            "together": together,
            "faces": [face.pick("id", "identity_id", "confidence") for face in (a, b)],
            "similarity": _cosine(vectors[a.row], vectors[b.row]),
            "weakest": min((step["similarity"] for step in path if step["via"] != "decision"), default=None),
            "path": path,
            "decisions": [decision.pick(*_DECISION) for decision in decisions],
        }

    answer = stable_read(deps, name, read)
    audit_read(deps, actor, "faces.explain", name, faces=[first, second])
    return answer


def _joined(tx: Tx, collection: Collection, vectors: Vectors, a: Face, b: Face) -> tuple[list[Document], list[Verdict]]:
    """The path, and the decisions that lie on it or bind both faces."""
    members = store.review.identity_used_edges(tx, collection.name, str(a.identity_id), collection.rows)
    place = {member.row: at for at, member in enumerate(members)}
    if not {a.row, b.row} <= place.keys():
        raise Interrupted("The faces moved during the request. Try again.")
    edges = [
        (at, place[row], similarity)
        for at, member in enumerate(members)
        for row, similarity in member.edges
        if row in place
    ]
    table = np.array(edges, np.float64).reshape(-1, 3)

    found = store.review.identity_bindings(tx, collection.name, str(a.identity_id), TOGETHER)
    decisions = [
        Decision(
            d.decision.id,
            d.decision.kind,
            ([place[r] for r in d.first if r in place], [place[r] for r in d.second if r in place]),
        )
        for d in found
    ]
    theirs, ends = vectors[list(place)], (place[a.row], place[b.row])
    links = strongest_path(theirs, table[:, :2].astype(np.int64), table[:, 2], decisions, *ends)
    path = [
        {
            "source": members[link.source].id,
            "target": members[link.target].id,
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
    return path, [bond.decision for bond in found if bond.decision.id in relevant]


def _parted(tx: Tx, collection: Collection, a: Face, b: Face) -> list[Verdict]:
    """The decisions that keep the two identities apart, or that set either face aside."""
    return store.review.decisions_between(
        tx, collection.name, [a.identity_id, b.identity_id], [a.id, b.id], kinds=APART
    )


def _cosine(first: Vectors, second: Vectors) -> float:
    return round(float(np.clip(first @ second, -1, 1)), 6)
