"""The job that compares a collection's identities with those of the others that take part."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from facegraph import store
from facegraph.clustering.calibration import Calibration
from facegraph.errors import NotFound
from facegraph.limits import MAX_COMPARED, MAX_SUGGESTIONS
from facegraph.services.core import Deps, list_collections, read_collection, read_one_run, upkeep
from facegraph.services.jobs import Reporter, create_job, renew, unfinished
from facegraph.services.links.carrying import add_links
from facegraph.services.links.judging import both_locked, new_link_id
from facegraph.services.scores import calibration_of
from facegraph.services.search import ACROSS, confidence_of
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.jobs import Counts, Suggestion
from facegraph.store.links import End, LinkStatus
from facegraph.store.queries import Properties
from facegraph.vectors import Vectors

_LEAST_CONFIDENCE = 0.75  # nobody asked for a suggestion, and each costs a person a look
_FACES_COMPARED = 50
_SECONDS_FOR_A_RUN = 60
_SCORES_AT_ONCE = 2**23


@dataclass(frozen=True)
class People:
    calibration: Calibration
    ends: list[End]
    centres: Vectors


@dataclass(frozen=True)
class Pair:
    own: End
    other: End
    similarity: float
    confidence: float


def queue_suggestions(deps: Deps) -> None:
    """For each collection that takes part, and has had a run since its last."""
    with deps.graph.read() as tx:
        due = store.links.collections_due(tx)
    for name in due:
        with suppress(NotFound), upkeep(deps, name) as (tx, collection):
            if not unfinished(tx, name, Suggestion):
                update_collection(tx, collection, linked_epoch=collection.epoch if collection.suggest_links else None)
                create_job(deps, tx, collection, Suggestion, {}, actor="links")


def suggest_links(deps: Deps, claim: Suggestion) -> Counts:
    """The job's handler. Afterwards the collection's suggestions are the ones that it found."""
    report, collection = Reporter(deps, claim), read_collection(deps, claim.collection)
    others = [other for other in list_collections(deps) if _can_link(collection, other)]
    report("compare")
    own = _people(deps, collection.name) if others else None
    for other in others:
        with suppress(NotFound):
            pairs = _pairs(own, _people(deps, other.name), ACROSS / len(others), report) if own else []
            _replace(deps, claim, other.name, pairs)
    with deps.graph.read() as tx:
        found = store.links.pairs_of_collection(tx, collection.name)
    for name in {name for _, status, _, name, _ in found if status is LinkStatus.SUGGESTED} - {o.name for o in others}:
        with suppress(NotFound):
            _replace(deps, claim, name, [])
    return {}


def _can_link(one: Collection, other: Collection) -> bool:
    alike = ((one.model or "").casefold(), one.dimension) == ((other.model or "").casefold(), other.dimension)
    return one.suggest_links and other.suggest_links and one.name != other.name and alike and other.identities > 0


def _people(deps: Deps, name: str) -> People:
    """The product of two centres is the geometric mean of how near each one's faces are to the other's direction.

    That is on the scale of a best match, which a calibration knows, however many faces the two have.
    """

    def read(tx: Tx, collection: Collection) -> People:
        vectors, ends, centres = deps.folder(collection).vectors(collection.rows), [], []
        for id_, rows in store.links.sampled_members(tx, name, MAX_COMPARED, _FACES_COMPARED):
            rows = [row for row in rows if row < collection.rows]
            if rows and (length := np.linalg.norm(mean := vectors[rows].mean(axis=0))):
                ends.append(End(collection=name, uid=collection.uid, identity=id_, rows=rows))
                centres.append(mean / np.sqrt(length))
        return People(calibration_of(deps, collection), ends, np.array(centres, np.float32))

    return read_one_run(deps, name, read, _SECONDS_FOR_A_RUN)


def _pairs(own: People, other: People, odds: float, report: Reporter) -> list[Pair]:
    """Those that are each other's nearest, and likely to be one person."""
    if not (own.ends and other.ends):
        return []
    nearest, best = np.zeros(len(own.ends), int), np.zeros(len(own.ends), np.float32)
    best_back = np.full(len(other.ends), -1, np.float32)
    step = _SCORES_AT_ONCE // len(other.ends) + 1
    for start in range(0, len(own.ends), step):
        report("compare")
        scores, block = own.centres[start : start + step] @ other.centres.T, slice(start, start + step)
        nearest[block], best[block] = scores.argmax(axis=1), scores.max(axis=1)
        best_back = np.maximum(best_back, scores.max(axis=0))
    first, second = own.calibration, other.calibration
    between = replace(first, match=(first.match + second.match) / 2, width=(first.width + second.width) / 2)
    confidence = confidence_of(between, best, odds)
    chosen = np.flatnonzero((best == best_back[nearest]) & (confidence >= _LEAST_CONFIDENCE))
    return [
        Pair(own.ends[at], other.ends[nearest[at]], round(float(best[at]), 6), round(float(confidence[at]), 6))
        for at in chosen[np.argsort(-best[chosen])][:MAX_SUGGESTIONS]
    ]


def _replace(deps: Deps, claim: Suggestion, other: str, pairs: list[Pair]) -> None:
    """Make these the suggestions between the two collections. A pair that a person has judged stays as it is."""
    with both_locked(deps, [claim.collection, other], suggesting=True) as (tx, collections):
        renew(deps, tx, claim)
        found = store.links.pairs_of_collection(tx, claim.collection)
        known = [((own, theirs), id_, status) for id_, status, own, name, theirs in found if name == other]
        judged = {key for key, _, status in known if status is not LinkStatus.SUGGESTED}
        standing = {key: id_ for key, id_, _ in known if key not in judged}
        kept: dict[str, Properties] = {}
        new: list[tuple[Properties, list[End]]] = []
        for pair in pairs:
            scores = {"similarity": pair.similarity, "confidence": pair.confidence, "_rank": pair.confidence}
            if id_ := standing.get(key := (pair.own["identity"], pair.other["identity"])):
                kept[id_] = {"id": id_, **scores}
            elif key not in judged:
                ends = sorted([pair.own, pair.other], key=lambda end: end["collection"])
                new.append(({"id": new_link_id(), "status": LinkStatus.SUGGESTED, **scores}, ends))
        store.links.remove(tx, [id_ for _, id_, status in known if status is LinkStatus.SUGGESTED and id_ not in kept])
        store.links.change_links(tx, list(kept.values()))
        add_links(tx, collections, new)
