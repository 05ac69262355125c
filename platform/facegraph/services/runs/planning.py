"""Works out all that publishing will write, and sets it down as a journal."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from facegraph import store
from facegraph.clustering.pipeline import Outcome
from facegraph.identities.edges import edge_marks, stored_edges
from facegraph.identities.kinds import VOUCHING
from facegraph.identities.plan import Plan, follow, reconcile
from facegraph.identities.review import review_candidates
from facegraph.identities.state import as_labels
from facegraph.neighbours import FaceGraph
from facegraph.services.core import Deps
from facegraph.services.membership import Present, Scores, steps_for
from facegraph.services.runs.attempt import Outdated
from facegraph.services.scores import TOLERANCE, face_confidence, identity_scores, worth_writing
from facegraph.store import Collection, Tx
from facegraph.store.membership import Step
from facegraph.store.vault import Arrays
from facegraph.values import chunks

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Journal:
    steps: Iterator[Step]  # membership, then an empty step that ends the publishing, then scores
    arrays: Arrays  # the faces whose edges change, their new marks, and their edges, all by row
    review: Arrays
    unscored: list[str]  # identities with a face that came after the run began


def plan_run(deps: Deps, collection: Collection, present: Present, rows: Rows, outcome: Outcome) -> Plan:
    state = present.state
    labels = np.full(len(state.rows), -1)
    labels[_positions(present, rows)] = outcome.labels
    vectors = deps.folder(collection).vectors(collection.rows)
    return reconcile(state, follow(labels, state.identity), vectors, reclustered=True)


def plan_rollback(deps: Deps, tx: Tx, collection: Collection, present: Present, seq: int) -> Plan:
    """Back to the membership as of `seq`. A face that came later stays with most of its present identity."""
    state = present.state
    then = [id_ if since <= seq else None for id_, since in zip(state.identity, present.since.tolist(), strict=True)]
    for row, id_ in store.runs.memberships_ended_since(tx, collection.name, seq):
        for face in state.positions([row]).tolist():
            then[face] = id_
    vectors = deps.folder(collection).vectors(collection.rows)
    return reconcile(state, follow(as_labels(then), state.identity), vectors, wanted=then, reclustered=True)


def write_up(
    collection: Collection, present: Present, plan: Plan, graph: FaceGraph, faces: Arrays, outcome: Outcome
) -> Journal:
    state, rows = present.state, faces["rows"]
    positions = _positions(present, rows)
    keys = [plan.identity[face] for face in positions.tolist()]
    labels, ids = as_labels(keys), [id_ for id_ in dict.fromkeys(keys) if id_]
    vouched = [row for decision in state.decisions if decision.kind in VOUCHING for row in decision.sides[0]]
    fitted = face_confidence(graph, labels, outcome.calibration, rows, vouched)
    confidence = np.nan_to_num(present.confidence)
    confidence[positions] = fitted

    measures = identity_scores(graph, labels, outcome.calibration, ids)
    # Every face has a copy of its identity's quality, so one new face must not rewrite all the others for a trifle.
    for id_ in plan.fates.keys() & measures.keys():
        stored = present.measures.get(id_, {})
        if not worth_writing(stored, {"quality": measures[id_]["quality"]}):
            measures[id_]["quality"] = stored["quality"]
    kept = (id_ for id_ in ids if id_ not in plan.fates)
    revised = {id_: new for id_ in kept if (new := worth_writing(present.measures[id_], measures[id_]))}
    membership = steps_for(state, plan, Scores(confidence.tolist(), measures))
    qualities = {
        id_: (measures[id_] if id_ in plan.fates else {**present.measures[id_], **revised.get(id_, {})})["quality"]
        for id_ in ids
    }
    scores = chain(
        (Step(score_identities=[{"id": id_, **revised[id_]} for id_ in chunk]) for chunk in chunks(list(revised))),
        _face_scores(present, plan, confidence, qualities),
    )

    edges = stored_edges(graph, labels, outcome.used, collection.stored_k)
    marks = edge_marks(edges, rows)
    changed = marks != present.edge_marks[positions]
    wanted = changed[edges["source"]]
    arrays = {name: column[wanted] for name, column in edges.items()}
    arrays |= {end: rows.astype(np.int32)[arrays[end]] for end in ("source", "target")}

    review = review_candidates(graph, labels, outcome.calibration, fitted.astype(np.float32), faces.get("photo"))
    later = np.setdiff1d(np.arange(len(state.rows)), positions, assume_unique=True)
    return Journal(
        chain(membership, [Step()], scores),
        {**arrays, "faces": rows[changed], "marks": marks[changed]},
        review | {end: rows[review[end].astype(np.int64)] for end in ("first", "second")},
        sorted({id_ for face in later.tolist() if (id_ := plan.identity[face])}),
    )


def _face_scores(
    present: Present, plan: Plan, confidence: NDArray[np.float64], qualities: dict[str, float]
) -> Iterator[Step]:
    """For the faces that stay where they are. The others get their scores as they move."""
    pairs = zip(present.state.identity, plan.identity, strict=True)
    quality = np.array([qualities.get(new, np.nan) if new and old == new else np.nan for old, new in pairs], float)
    close = np.abs(confidence - present.confidence) <= TOLERANCE
    faces = np.flatnonzero(~np.isnan(quality) & ~(close & (quality == present.identity_quality)))
    for chunk in chunks(faces.tolist()):
        ids = [str(plan.identity[face]) for face in chunk]
        columns = present.state.rows[chunk].tolist(), ids, confidence[chunk].tolist(), quality[chunk].tolist()
        yield Step(score_faces=list(zip(*columns, strict=True)))


def _positions(present: Present, rows: Rows) -> NDArray[np.intp]:
    positions = present.state.positions(rows)
    if len(positions) < len(rows):
        raise Outdated
    return positions
