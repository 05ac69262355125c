"""Reads the present membership and decisions, of a whole collection or of the part that a change can reach."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facegraph.identities.decisions import Decision
from facegraph.identities.state import Known, State
from facegraph.progress import Progress
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

ROWS_A_READ = 50_000


@dataclass(frozen=True)
class Present:
    """A state with what is stored beside it. The arrays have an entry for each face, NaN or -1 where there is none."""

    state: State
    confidence: NDArray[np.float64]
    identity_quality: NDArray[np.float64]
    edge_marks: NDArray[np.int64]
    since: NDArray[np.int64]
    identities: Mapping[str, Mapping[str, Any]]  # the properties of those in `state.known`


def read_whole(tx: Tx, collection: Collection, progress: Progress) -> Present:
    name = collection.name
    columns: list[list[Any]] = [[] for _ in range(9)]
    for start in range(0, collection.rows, ROWS_A_READ):
        progress("match ids", start, 2 * collection.rows)
        end = min(start + ROWS_A_READ, collection.rows)
        _extend(columns, tx.value("state_of_rows", collection=name, start=start, end=end))
    identities: dict[str, Any] = {}
    after = ""
    while page := tx.value("identities_after", collection=name, after=after, limit=ROWS_A_READ // 2):
        identities |= {found["id"]: found for found in page if found["status"] != "erased"}
        after = max(found["id"] for found in page)
    return _present(columns, identities, _decisions(tx, name, tx.all("standing_decisions", collection=name)))


def read_part(
    tx: Tx, collection: Collection, rows: Iterable[int], identities: Iterable[str] = (), *, clusters: bool = False
) -> Present:
    """The given faces and identities, with all who share an identity with them.

    With `clusters`, also all who would share one if there were no decisions, and so on until nothing more is reached.
    """
    name = collection.name
    faces = {face[0]: face for face in tx.value("state_of_faces", collection=name, rows=list(rows))}
    wanted, done = set(identities), set[str]()
    while True:
        wanted |= {key for face in faces.values() for key in face[1 : 3 if clusters else 2] if key}
        if not (keys := sorted(wanted - done)):
            break
        done |= wanted
        found = tx.value("state_of_identities", collection=name, ids=keys, clusters=keys if clusters else [])
        faces |= {face[0]: face for face in found}

    columns: list[list[Any]] = [[] for _ in range(9)]
    _extend(columns, faces.values())
    inside = {id_ for id_ in columns[1] if id_}
    former = {id_ for ids in columns[4] if ids for id_ in ids}
    known = {one["id"]: one for one in tx.value("identities_by_ids", collection=name, ids=sorted(inside | former))}
    # An id whose faces are elsewhere must not be given out here.
    reachable = {id_: one for id_, one in known.items() if _ends_within(id_, known, inside)}
    binding = tx.all("decisions_binding", collection=name, rows=columns[0])
    return _present(columns, reachable, _decisions(tx, name, binding))


def _ends_within(id_: str, known: Mapping[str, Any], inside: set[str]) -> bool:
    while id_ in known and known[id_]["status"] == "merged":
        id_ = known[id_]["merged_into"]
    return id_ in inside or (id_ in known and known[id_]["status"] == "dissolved")


def _extend(columns: list[list[Any]], faces: Iterable[Sequence[Any]]) -> None:
    for place, values in enumerate(zip(*sorted(faces, key=lambda face: face[0]), strict=True)):
        # A million faces would otherwise hold a million copies of far fewer ids.
        columns[place] += [value and sys.intern(value) for value in values] if place == 1 else values


def _present(columns: list[list[Any]], identities: Mapping[str, Any], decisions: list[Decision]) -> Present:
    rows, identity, cluster, anchor, former, confidence, quality, marks, since = columns
    known = {
        id_: Known(one["status"], one.get("born", 0), one.get("name"), one.get("merged_into"), one["has_notes"])
        for id_, one in identities.items()
    }
    state = State(np.array(rows, np.int64), identity, cluster, anchor, former, known, decisions)
    scores = np.array(confidence, float), np.array(quality, float)
    return Present(state, *scores, np.array(marks, np.int64), np.array(since, np.int64), identities)


def _decisions(tx: Tx, name: str, found: list[dict[str, Any]]) -> list[Decision]:
    """`found` is oldest first. A rejection from a large identity gets all the faces that this had at the time."""
    spans: dict[str, NDArray[np.int64]] = {}
    for d in (d for d in found if d["open"]):
        if (identity := d["identities"][0]) not in spans:
            listed = tx.value("membership_spans", collection=name, id=identity, seq=d["seq"])
            spans[identity] = np.array(listed, np.int64).reshape(-1, 3)
        rows, since, until = spans[identity].T
        d["second"] = np.setdiff1d(rows[(since <= d["seq"]) & (d["seq"] < until)], d["released"]).tolist()
    return [Decision(d["id"], d["kind"], (sorted(d["first"]), sorted(d["second"])), d["identities"]) for d in found]
