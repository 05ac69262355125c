"""The one way that faces change identity in the graph, for runs, decisions and live faces."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from facegraph.identities.plan import Plan
from facegraph.identities.state import State
from facegraph.services.events import announce
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

Step = dict[str, list[Any]]
"""Items for one transaction, under the names of the queries that take them. It can be stored as JSON."""

# In the order in which they must run.
_IDENTITY_QUERIES = ("create_identities", "revise_identities")
_FACE_QUERIES = ("leave_identities", "join_identities", "set_clusters")
_LINEAGE_QUERIES = ("remember_faces", "forget_descriptions", "retire_identities", "record_splits")
_QUERIES = (*_IDENTITY_QUERIES, *_FACE_QUERIES, *_LINEAGE_QUERIES, "score_identities", "score_faces")

STEP_SIZE = 10_000


@dataclass(frozen=True)
class Scores:
    """What is known of the scores when membership is written. The rest follow from the quick worker."""

    identities: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    confidence: Sequence[float | None] | None = None  # for each face of the state


def steps_for(state: State, plan: Plan, scores: Scores) -> Iterator[Step]:
    """What takes the graph from `state` to `plan`."""
    sizes: dict[str | None, int] = defaultdict(int)
    for id_ in plan.identity:
        sizes[id_] += 1
    active = [id_ for id_, fate in plan.fates.items() if fate.status == "active"]
    for query, new in zip(_IDENTITY_QUERIES, (True, False), strict=True):
        for chunk in chunks([id_ for id_ in active if plan.fates[id_].new == new]):
            yield {query: [{"id": id_, "size": sizes[id_], **scores.identities.get(id_, {})} for id_ in chunk]}

    rows = state.rows.tolist()
    moved = [face for face, (old, new) in enumerate(zip(state.identity, plan.identity, strict=True)) if old != new]
    for chunk in chunks(sorted(moved, key=lambda face: plan.identity[face] or "")):
        joining: dict[str, list[int]] = defaultdict(list)
        for face in chunk:
            if id_ := plan.identity[face]:
                joining[id_].append(face)
        yield {
            "leave_identities": [rows[face] for face in chunk if state.identity[face]],
            "join_identities": [
                [
                    id_,
                    [rows[face] for face in faces],
                    [scores.confidence[f] for f in faces] if scores.confidence else [],
                ]
                for id_, faces in joining.items()
            ],
        }
    keys = zip(rows, state.cluster, plan.cluster, strict=True)
    for chunk in chunks([[row, new] for row, old, new in keys if old != new]):
        yield {"set_clusters": chunk}

    retired = [
        {"id": id_, "status": fate.status, "heir": fate.heir, "successors": fate.successors}
        for id_, fate in plan.fates.items()
        if fate.status != "active"
    ]
    splits = [[id_, fate.split_from] for id_, fate in plan.fates.items() if fate.split_from]
    # A retired identity keeps its name and notes for as long as one of its last faces is not erased.
    described = {id_ for id_, fate in plan.fates.items() if fate.status != "active" and state.known[id_].described}
    last_faces = [[state.identity[face], rows[face]] for face in moved if state.identity[face] in described]
    for query, items in zip(_LINEAGE_QUERIES, (last_faces, sorted(described), retired, splits), strict=True):
        for chunk in chunks(items):
            yield {query: chunk}


def apply_steps(tx: Tx, collection: Collection, steps: Sequence[Step], kind: str, cause: str | None) -> None:
    """Call it once in a locked transaction. A face that was erased meanwhile is skipped."""
    context = {"collection": collection.name, "seq": collection.seq, "floor": collection.history_floor, "cause": cause}
    rows: set[int] = set()
    identities: list[str] = []
    for step in steps:
        for query in _QUERIES:
            if step.get(query):
                tx.run(query, items=step[query], **context)
        rows.update(step.get("leave_identities", ()), *(item[1] for item in step.get("join_identities", ())))
        identities += [
            item["id"] for query in (*_IDENTITY_QUERIES, "retire_identities") for item in step.get(query, ())
        ]
    if rows or identities:
        announce(tx, collection, kind, cause=cause, rows=sorted(rows), identities=identities)


def chunks(items: Any, size: int = STEP_SIZE) -> Iterator[Any]:
    for start in range(0, len(items), size):
        yield items[start : start + size]
