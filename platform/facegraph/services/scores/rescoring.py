"""Redoes the scores and the used edges of identities that changed between runs, from the faces around them."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from facegraph import neighbours
from facegraph.clustering.options import LEAST_K
from facegraph.identities.decisions import Decision
from facegraph.identities.spanning import spanning_edges
from facegraph.identities.state import as_labels
from facegraph.services.calibrations import calibration_of
from facegraph.services.consistency import get_collection, locked
from facegraph.services.deps import Deps
from facegraph.services.nearby import nearby_rows
from facegraph.services.scoring import DECIMALS, TOLERANCE, face_confidence, identity_scores, worth_writing
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.vectors import Vectors

_IDENTITIES_A_BATCH = 20
_FACES_A_BATCH = 500
_OUTSIDERS = 60
_MOST_AROUND = 1000


@dataclass(frozen=True)
class _Member:
    row: int
    confidence: float
    identity_quality: float
    vouched: bool
    used: list[int]  # the rows that its used edges lead to


@dataclass(frozen=True)
class _Stale:
    stored: dict[str, Any]
    members: list[_Member]


def rescore_stale(deps: Deps, name: str) -> int:
    """One batch. Gives the number of identities that it held. A run that is under way writes its own scores first."""
    with deps.graph.read() as tx:
        collection = get_collection(tx, name)
        if collection.holding or collection.finishing or not (batch := _batch(tx, name)):
            return 0
        vectors = deps.folder(collection).vectors(get_collection(tx, name).rows)
        scored = _score(deps, tx, collection, vectors, [stale for stale in batch if stale.members])
    with locked(deps, name) as (tx, now):
        if (now.epoch, now.holding, now.erasures) != (collection.epoch, None, collection.erasures):
            return len(batch)
        versions = [[stale.stored["id"], stale.stored["version"]] for stale in batch]
        unchanged = tx.column("freshen_identities", collection=name, versions=versions)
        for query in ("score_identities", "score_faces", "connect_faces"):
            items = [item for id_ in unchanged if id_ in scored for item in scored[id_][query]]
            if items:
                tx.run(query, collection=name, items=items)
    return len(batch)


def _batch(tx: Tx, name: str) -> list[_Stale]:
    found = tx.column("stale_identities", collection=name, limit=_IDENTITIES_A_BATCH)
    before = [0, *accumulate(identity["size"] for identity in found)]
    found = [identity for identity, faces in zip(found, before, strict=False) if faces < _FACES_A_BATCH]
    members = dict(tx.value("members_to_rescore", collection=name, ids=[i["id"] for i in found])) if found else {}
    return [_Stale(i, [_Member(*member) for member in sorted(members[i["id"]])]) for i in found]


def _score(deps: Deps, tx: Tx, collection: Collection, vectors: Vectors, batch: list[_Stale]) -> dict[str, Any]:
    """For each identity, the items of each query that must run."""
    if not batch:
        return {}
    homes = {member.row: stale.stored["id"] for stale in batch for member in stale.members}
    homes |= {row: id_ for row, id_ in _around(deps, tx, collection, vectors, batch) if row not in homes}
    rows, labels = np.array(list(homes)), as_labels(homes.values())
    graph = neighbours.find_neighbours(vectors[rows], LEAST_K)
    vouched = Decision("", "confirm", ([m.row for stale in batch for m in stale.members if m.vouched], []))
    calibration = calibration_of(deps, collection)
    fitted = face_confidence(graph, labels, calibration, rows, [vouched])
    confidence = dict(zip(homes, fitted.tolist(), strict=True))
    measures = identity_scores(graph, labels, calibration, [stale.stored["id"] for stale in batch])

    scored = {}
    for stale in batch:
        id_ = stale.stored["id"]
        changes = worth_writing(stale.stored, measures[id_])
        quality = changes.get("quality", stale.stored["quality"])
        scored[id_] = {
            "score_identities": [{"id": id_, **changes}] if changes else [],
            "score_faces": [
                [member.row, id_, confidence[member.row], quality]
                for member in stale.members
                if member.identity_quality != quality or abs(member.confidence - confidence[member.row]) > TOLERANCE
            ],
            "connect_faces": _edge_changes(vectors, stale.members),
        }
    return scored


def _around(deps: Deps, tx: Tx, collection: Collection, vectors: Vectors, batch: list[_Stale]) -> list[list[Any]]:
    """The rows and identities of the faces nearest each identity's centre."""
    centres = np.array([vectors[[member.row for member in stale.members]].sum(axis=0) for stale in batch])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-9)
    counts = [min(len(stale.members), _MOST_AROUND) + _OUTSIDERS for stale in batch]
    found, _ = nearby_rows(deps, collection, centres, max(counts))
    rows = {row for line, count in zip(found.tolist(), counts, strict=True) for row in line[:count]}
    return sorted(tx.value("identities_of_rows", collection=collection.name, rows=sorted(rows)))


def _edge_changes(vectors: Vectors, members: list[_Member]) -> list[list[Any]]:
    """Used edges must stay inside the identity, and must connect it."""
    rows = [member.row for member in members]
    parts, changes = DisjointSet(rows), []
    for member in members:
        for other in member.used:
            if other in parts:
                parts.merge(member.row, other)
            else:
                changes.append([member.row, other, None, False])
    bridges = spanning_edges(vectors[rows], np.array([parts[row] for row in rows]))
    return changes + [[rows[a], rows[b], round(similarity, DECIMALS), True] for similarity, a, b in bridges]
