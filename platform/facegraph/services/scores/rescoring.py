"""Redoes the scores and the used edges of identities that changed between runs, from the faces around them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from facegraph import neighbours, store
from facegraph.clustering.options import LEAST_K
from facegraph.identities.kinds import VOUCHING
from facegraph.identities.spanning import spanning_edges
from facegraph.identities.state import as_labels
from facegraph.services.core import Deps, get_collection, upkeep
from facegraph.services.scores.calibrations import calibration_of
from facegraph.services.scores.nearby import nearby_rows
from facegraph.services.scores.scoring import DECIMALS, TOLERANCE, face_confidence, identity_scores, worth_writing
from facegraph.store import Collection, Identity, Phase, Tx
from facegraph.store.membership import FaceScore, Step
from facegraph.store.nodes import Measured
from facegraph.store.scores import Connection, Member
from facegraph.vectors import Vectors

_IDENTITIES_A_BATCH = 20
_FACES_A_BATCH = 500
_OUTSIDERS = 60
_MOST_AROUND = 1000


@dataclass(frozen=True)
class _Stale:
    stored: Identity
    members: list[Member]


@dataclass(frozen=True)
class _Fresh:
    id: str
    measures: Measured  # those worth writing
    faces: list[FaceScore]
    edges: list[Connection]


def rescore_stale(deps: Deps, name: str) -> int:
    """One batch. Gives the number of identities that it held. A run that is under way writes its own scores first."""
    with deps.graph.read() as tx:
        collection = get_collection(tx, name)
        if collection.phase is not Phase.IDLE or not (batch := _batch(tx, name)):
            return 0
        vectors = deps.folder(collection).vectors(get_collection(tx, name).rows)
        scored = list(_score(deps, tx, collection, vectors, [stale for stale in batch if stale.members]))
    with upkeep(deps, name) as (tx, now):
        if now.phase is not Phase.IDLE or (now.epoch, now.erasures) != (collection.epoch, collection.erasures):
            return len(batch)
        unchanged = store.scores.freshen_identities(tx, name, [(one.stored.id, one.stored.version) for one in batch])
        kept = [fresh for fresh in scored if fresh.id in unchanged]
        measures = [{"id": fresh.id, **fresh.measures} for fresh in kept if fresh.measures]
        step = Step(score_identities=measures, score_faces=[face for fresh in kept for face in fresh.faces])
        store.membership.write_step(tx, now, step, None)
        if edges := [edge for fresh in kept for edge in fresh.edges]:
            store.scores.connect_faces(tx, name, edges)
    return len(batch)


def _batch(tx: Tx, name: str) -> list[_Stale]:
    found = store.scores.stale_identities(tx, name, _IDENTITIES_A_BATCH)
    before = [0, *accumulate(identity.size or 0 for identity in found)]
    found = [identity for identity, faces in zip(found, before, strict=False) if faces < _FACES_A_BATCH]
    members = dict(store.scores.members_to_rescore(tx, name, [one.id for one in found], VOUCHING)) if found else {}
    return [_Stale(one, sorted(members[one.id])) for one in found]


def _score(deps: Deps, tx: Tx, collection: Collection, vectors: Vectors, batch: list[_Stale]) -> Iterator[_Fresh]:
    if not batch:
        return
    homes = {member.row: stale.stored.id for stale in batch for member in stale.members}
    homes |= {row: id_ for row, id_ in _around(deps, tx, collection, vectors, batch) if row not in homes}
    rows, labels = np.array(list(homes)), as_labels(homes.values())
    graph = neighbours.find_neighbours(vectors[rows], LEAST_K)
    vouched = [member.row for stale in batch for member in stale.members if member.vouched]
    calibration = calibration_of(deps, collection)
    confidence = dict(zip(homes, face_confidence(graph, labels, calibration, rows, vouched).tolist(), strict=True))
    measures = identity_scores(graph, labels, calibration, [stale.stored.id for stale in batch])
    for stale in batch:
        id_ = stale.stored.id
        changes = worth_writing(stale.stored.measures, measures[id_])
        quality = (stale.stored.measures | changes)["quality"]
        faces = [
            (member.row, id_, confidence[member.row], quality)
            for member in stale.members
            if member.identity_quality != quality or abs(member.confidence - confidence[member.row]) > TOLERANCE
        ]
        yield _Fresh(id_, changes, faces, _edge_changes(vectors, stale.members))


def _around(deps: Deps, tx: Tx, collection: Collection, vectors: Vectors, batch: list[_Stale]) -> list[tuple[int, str]]:
    """The rows and identities of the faces nearest each identity's centre."""
    centres = np.array([vectors[[member.row for member in stale.members]].sum(axis=0) for stale in batch])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-9)
    counts = [min(len(stale.members), _MOST_AROUND) + _OUTSIDERS for stale in batch]
    found, _ = nearby_rows(deps, collection, centres, max(counts))
    rows = {row for line, count in zip(found.tolist(), counts, strict=True) for row in line[:count]}
    return sorted(store.scores.identities_of_rows(tx, collection.name, sorted(rows)))


def _edge_changes(vectors: Vectors, members: list[Member]) -> list[Connection]:
    """Used edges must stay inside the identity, and must connect it."""
    rows = [member.row for member in members]
    parts, changes = DisjointSet(rows), list[Connection]()
    for member in members:
        for other in member.used:
            if other in parts:
                parts.merge(member.row, other)
            else:
                changes.append((member.row, other, None, False))
    bridges = spanning_edges(vectors[rows], np.array([parts[row] for row in rows]))
    return changes + [(rows[a], rows[b], round(similarity, DECIMALS), True) for similarity, a, b in bridges]
