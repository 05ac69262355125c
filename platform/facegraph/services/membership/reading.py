"""Reads the present membership and decisions, of a whole collection or of the part that a change can reach."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.identities.decisions import Decision
from facegraph.identities.lineage import Status, final_heir
from facegraph.identities.state import Known, State
from facegraph.progress import Progress
from facegraph.store import Collection, Identity, Tx
from facegraph.store.collection import ROWS_A_READ
from facegraph.store.membership import Binding, FaceState
from facegraph.store.nodes import Measured


@dataclass(frozen=True)
class Present:
    """A state with what is stored beside it. The arrays have an entry for each face, NaN or -1 where there is none."""

    state: State
    confidence: NDArray[np.float64]
    identity_quality: NDArray[np.float64]
    edge_marks: NDArray[np.int64]
    since: NDArray[np.int64]
    measures: Mapping[str, Measured]  # of the identities in `state.known`


def read_whole(tx: Tx, collection: Collection, progress: Progress) -> Present:
    def faces() -> Iterator[list[FaceState]]:
        for start, end in collection.spans():
            progress("match ids", start, 2 * collection.rows)
            yield store.membership.state_of_rows(tx, collection.name, start, end)

    def identities() -> Iterator[Identity]:
        after = ""
        while page := store.membership.identities_after(tx, collection.name, after, ROWS_A_READ // 2):
            yield from (found for found in page if found.status is not Status.ERASED)
            after = max(found.id for found in page)

    standing = store.membership.standing_decisions(tx, collection.name)
    return _present(faces(), identities(), _decisions(tx, collection.name, standing))


def read_part(
    tx: Tx, collection: Collection, rows: Iterable[int], identities: Iterable[str] = (), *, clusters: bool = False
) -> Present:
    """The given faces and identities, with all who share an identity with them.

    With `clusters`, also all who would share one if there were no decisions, and so on until nothing more is reached.
    """
    name = collection.name
    faces = {face[0]: face for face in store.membership.state_of_faces(tx, name, list(rows))}
    wanted, done = set(identities), set[str]()
    while True:
        wanted |= {key for face in faces.values() for key in (face[1:3] if clusters else face[1:2]) if key}
        if not (keys := sorted(wanted - done)):
            break
        done |= wanted
        faces |= {face[0]: face for face in store.membership.state_of_identities(tx, name, keys, keys * clusters)}

    inside = {face[1] for face in faces.values() if face[1]}
    former = {id_ for face in faces.values() for id_ in face[4] or ()}
    known = {one.id: one for one in store.core.identities_by_ids(tx, name, sorted(inside | former))}
    # An id whose faces are elsewhere must not be given out here.
    ends = inside | {one.id for one in known.values() if one.status is Status.DISSOLVED}
    heirs = {one.id: one.merged_into for one in known.values()}
    reachable = [one for one in known.values() if final_heir(one.id, heirs.get) in ends]
    binding = store.membership.decisions_binding(tx, name, sorted(faces))
    return _present([list(faces.values())], reachable, _decisions(tx, name, binding))


def _present(parts: Iterable[list[FaceState]], identities: Iterable[Identity], decisions: list[Decision]) -> Present:
    columns: list[list[Any]] = [[] for _ in range(9)]
    for faces in parts:
        for place, values in enumerate(zip(*sorted(faces, key=lambda face: face[0]), strict=True)):
            # A million faces would otherwise hold a million copies of far fewer ids.
            columns[place] += [value and sys.intern(value) for value in values] if place == 1 else values
    rows, identity, cluster, anchor, former, confidence, quality, marks, since = columns
    known, measures = {}, {}
    for one in identities:
        known[one.id] = Known(one.status, one.born, one.name, one.merged_into, one.notes is not None)
        measures[one.id] = one.measures
    state = State(np.array(rows, np.int64), identity, cluster, anchor, former, known, decisions)
    scores = np.array(confidence, float), np.array(quality, float)
    return Present(state, *scores, np.array(marks, np.int64), np.array(since, np.int64), measures)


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
