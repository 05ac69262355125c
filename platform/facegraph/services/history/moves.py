"""Reads who was in which identity, and when. Each face keeps its own past as spans of the collection's seq."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from facegraph import store
from facegraph.errors import Gone
from facegraph.identities.lineage import Status
from facegraph.services.core import (
    DEFAULT_LIMIT,
    NEWEST,
    Cursors,
    Deps,
    Page,
    audit_read,
    find_face,
    find_identity,
    stable_read,
)
from facegraph.services.runs import published_at
from facegraph.store import Collection, Identity, Tx
from facegraph.store.history import Cause
from facegraph.store.nodes import Past
from facegraph.values import Document

_SHOWN = 6


@dataclass(frozen=True)
class Move:
    """A face went from one identity to another. None stands for no identity."""

    seq: int
    before: str | None
    after: str | None


def moves_of(face: Past) -> list[Move]:
    """Every move of a face that is still remembered, oldest first."""
    ended = list(zip(face.was or (), face.was_since or (), face.was_until or (), strict=True))
    left = {until: id_ for id_, _, until in ended}
    joined = {since: id_ for id_, since, _ in ended}
    if face.identity_id:
        joined[face.since or 0] = face.identity_id
    return [Move(seq, left.get(seq), joined.get(seq)) for seq in sorted(left.keys() | joined.keys())]


def require_history(collection: Collection, seq: int, moment: str) -> None:
    if seq < collection.history_floor:
        raise Gone(
            f"The history of {collection.name!r} no longer reaches back to {moment}. Choose a later run, and raise "
            "FACEGRAPH_KEEP_RUNS to keep more."
        )


def faces_as_of(
    deps: Deps, name: str, identity: str, run: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    """The faces that the identity had when the run had published, with the identity that each has now."""

    def read(tx: Tx, collection: Collection) -> Page:
        seq = published_at(tx, collection, run)
        require_history(collection, seq, f"the run {run}")
        _remembered(tx, collection, identity)
        cursors = Cursors(deps, "as of", collection.uid, identity, run)
        faces = store.history.faces_as_of(tx, name, identity, seq, after=cursors.read(cursor, ""), limit=limit + 1)
        items = [face.pick("id", "identity_id", "metadata") for face in faces]
        return cursors.page(items, limit, lambda item: item["id"])

    page = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.faces_as_of", name, identity=identity, run=run)
    return page


def face_history(
    deps: Deps, name: str, face: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    """Each time that the face changed identity, newest first."""

    def read(tx: Tx, collection: Collection) -> Page:
        cursors = Cursors(deps, "face history", collection.uid, face)
        below = cursors.read(cursor, NEWEST)
        made = (move for move in moves_of(find_face(tx, collection, face)) if move.seq != collection.switching)
        moves = [move for move in made if move.seq < below][::-1][: limit + 1]
        causes = _causes(tx, collection, [move.seq for move in moves])
        items = [
            {"seq": move.seq, "identity_id": move.after, "previous_identity_id": move.before} | causes[move.seq]
            for move in moves
        ]
        return cursors.page(items, limit, lambda item: item["seq"])

    page = stable_read(deps, name, read)
    audit_read(deps, actor, "face.history", name, face=face)
    return page


def identity_history(
    deps: Deps, name: str, identity: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    """Each run, decision, live batch, edit and erasure that touched the identity, newest first."""

    def read(tx: Tx, collection: Collection) -> Page:
        edits = {edit.get("seq"): edit for edit in _remembered(tx, collection, identity).edits}
        cursors = Cursors(deps, "identity history", collection.uid, identity)
        below = cursors.read(cursor, NEWEST)
        events = [event for event in reversed(_events(tx, collection, identity)) if event["seq"] < below]
        for event in events:
            edit = edits.get(event["seq"])
            event["edits"] = (
                [{"field": key, "before": edit["before"][key], "after": text} for key, text in edit["after"].items()]
                if edit
                else []
            )
        return cursors.page(events, limit, lambda item: item["seq"])

    page = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.history", name, identity=identity)
    return page


def faces_of_event(
    deps: Deps, name: str, identity: str, first: int, last: int, *, limit: int, cursor: str | None = None, actor: str
) -> Page:
    """The `id` of each face that `joined` or else left the identity, from an event's `seq` to its `last_seq`."""

    def read(tx: Tx, collection: Collection) -> Page:
        _remembered(tx, collection, identity)
        cursors = Cursors(deps, "event faces", collection.uid, identity, first, last)
        faces = store.history.faces_of_event(tx, name, identity, first, last, cursors.read(cursor, ""), limit + 1)
        return cursors.page(faces, limit, lambda face: face["id"])

    page = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.history", name, identity=identity)
    return page


def shares(counts: Counter[str | None]) -> list[Document]:
    """How many faces came from or went to each identity, most first."""
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0] or ""))
    return [{"identity_id": id_, "faces": faces} for id_, faces in ranked]


def _events(tx: Tx, collection: Collection, identity: str) -> list[Document]:
    moves: dict[int, Counter[Move]] = defaultdict(Counter)
    some: dict[Move, list[str]] = defaultdict(list)
    for past in store.history.identity_pasts(tx, collection.name, identity, _SHOWN):
        for move in moves_of(past):
            if identity in (move.before, move.after):
                moves[move.seq][move] += past.faces
                some[move] += past.some
    seqs = sorted(
        {*moves, *store.history.identity_changes(tx, collection.name, identity)} - {collection.switching or -1}
    )
    causes = _causes(tx, collection, seqs)

    # A large run publishes in many batches, which make one event.
    batches: dict[object, list[int]] = defaultdict(list)
    for seq in seqs:
        batches[causes[seq]["cause"] if causes[seq]["kind"] == "run" else seq].append(seq)
    events, size = [], 0
    for batch in batches.values():
        counts: dict[str, Counter[str | None]] = {"gained": Counter(), "lost": Counter()}
        samples: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        for move, faces in (pair for seq in batch for pair in moves[seq].items()):
            way, other = ("gained", move.before) if move.after == identity else ("lost", move.after)
            counts[way][other] += faces
            samples[way, other] += some[move]
        size += counts["gained"].total() - counts["lost"].total()
        flows = {
            way: [one | {"samples": sorted(samples[way, one["identity_id"]])[:_SHOWN]} for one in shares(own)]
            for way, own in counts.items()
        }
        events.append({"seq": batch[0], "last_seq": batch[-1], "size": size} | flows | causes[batch[0]])
    return events


def _causes(tx: Tx, collection: Collection, seqs: list[int]) -> dict[int, Document]:
    """What happened at each seq. Nothing is known of one that the feed has pruned."""
    found = {cause.seq: cause for cause in store.history.change_causes(tx, collection.name, seqs)}
    return {seq: (found.get(seq) or Cause(seq=seq)).model_dump(exclude={"seq"}) for seq in seqs}


def _remembered(tx: Tx, collection: Collection, identity: str) -> Identity:
    if (found := find_identity(tx, collection, identity)).status is Status.ERASED:
        raise Gone(f"The identity {identity} was erased, and its history with it.")
    return found
