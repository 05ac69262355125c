"""Reads the present membership and decisions of the part of a collection that a change can reach."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.identities.decisions import Decision
from facegraph.identities.lineage import Status, final_heir
from facegraph.identities.state import Known, State
from facegraph.store import Collection, Identity, Tx
from facegraph.store.membership import Binding


@dataclass(frozen=True)
class Present:
    state: State
    confidence: NDArray[np.float64]  # for each face, NaN where it has none


def read_part(
    tx: Tx,
    collection: Collection,
    rows: Iterable[int],
    *,
    clusters: bool = False,
    along: Callable[[list[int]], Iterable[int]] = lambda rows: rows,
) -> Present:
    """The given faces, with all who share an identity with them, and so on until nothing more is reached.

    With `clusters`, also all who would share one if there were no decisions. `along` gives more rows that go with some.
    """
    name, asked, done = collection.name, set(rows), set[str]()
    faces = {face[0]: face for face in store.membership.state_of_faces(tx, name, list(asked))}
    while True:
        keys = sorted({key for face in faces.values() for key in (face[1:3] if clusters else face[1:2]) if key} - done)
        more = sorted(set(along(list(faces))) - asked - faces.keys())
        if not (keys or more):
            break
        done.update(keys)
        asked.update(more)
        found = store.membership.state_of_identities(tx, name, keys, keys * clusters)
        found += store.membership.state_of_faces(tx, name, more) if more else []
        faces |= {face[0]: face for face in found}

    inside = {face[1] for face in faces.values() if face[1]}
    past = {id_ for face in faces.values() for id_ in face[4] or ()}
    known = {one.id: one for one in store.core.identities_by_ids(tx, name, sorted(inside | past))}
    # An id whose faces are elsewhere must not be given out here.
    ends = inside | {one.id for one in known.values() if one.status is Status.DISSOLVED}
    heirs = {one.id: one.merged_into for one in known.values()}
    reachable = {id_: as_known(one) for id_, one in known.items() if final_heir(id_, heirs.get) in ends}
    order = [faces[row] for row in sorted(faces)]
    state = State(
        rows=np.array(sorted(faces), np.int64),
        identity=[face[1] for face in order],
        cluster=[face[2] for face in order],
        anchor=[face[3] for face in order],
        former=[face[4] for face in order],
        known=reachable,
        decisions=_decisions(tx, name, store.membership.decisions_binding(tx, name, sorted(faces))),
    )
    return Present(state, np.array([face[5] for face in order], float))


def as_known(identity: Identity, elsewhere: int = 0) -> Known:
    annotated = bool(identity.notes or identity.metadata or identity.edits)
    return Known(identity.status, identity.born, identity.name, identity.merged_into, annotated, elsewhere)


def standing_decisions(tx: Tx, name: str) -> list[Decision]:
    return _decisions(tx, name, store.membership.standing_decisions(tx, name))


def _decisions(tx: Tx, name: str, found: list[Binding]) -> list[Decision]:
    """`found` is oldest first. A rejection from a large identity gets all the faces that this had at the time."""
    spans: dict[str, NDArray[np.int64]] = {}

    def second_side(d: Binding) -> list[int]:
        if not d.open:
            return sorted(d.second)
        if (identity := d.identities[0]) not in spans:
            listed = store.membership.membership_spans(tx, name, identity, d.seq)
            spans[identity] = np.array(listed, np.int64).reshape(-1, 3)
        rows, since, until = spans[identity].T
        return list(np.setdiff1d(rows[(since <= d.seq) & (d.seq < until)], d.released).tolist())

    return [Decision(d.id, d.kind, (sorted(d.first), second_side(d)), d.identities) for d in found]
