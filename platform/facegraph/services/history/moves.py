"""Reads who was in which identity, and when. Each face keeps its own past as spans of the collection's seq."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from facegraph.errors import Gone
from facegraph.services import lookup
from facegraph.services.consistency import stable_read
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.services.paging import DEFAULT_LIMIT, Cursors, Page
from facegraph.services.runs import published_run
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.metadata import from_properties

_UNKNOWN_CAUSE = dict.fromkeys(("at", "kind", "cause", "decision", "by"))


@dataclass(frozen=True)
class Step:
    """A face went from one identity to another. None stands for no identity."""

    seq: int
    before: str | None
    after: str | None


def steps(face: Mapping[str, Any]) -> list[Step]:
    """Every move of a face that is still remembered, oldest first."""
    ended = list(zip(*(face.get(key) or () for key in ("_was", "_was_since", "_was_until")), strict=True))
    left = {until: id_ for id_, _, until in ended}
    joined = {since: id_ for id_, since, _ in ended}
    if face.get("identity_id"):
        joined[face["_since"]] = face["identity_id"]
    return [Step(seq, left.get(seq), joined.get(seq)) for seq in sorted(left.keys() | joined.keys())]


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
        seq = published_run(tx, collection, run)["seq"]
        require_history(collection, seq, f"the run {run}")
        _remembered(tx, collection, identity)
        cursors = Cursors(deps, "as of", collection.uid, identity, run)
        faces = tx.column(
            "faces_as_of", collection=name, identity=identity, seq=seq, after=cursors.read(cursor, ""), limit=limit + 1
        )
        items = [{"id": f["id"], "identity_id": f.get("identity_id"), "metadata": from_properties(f)} for f in faces]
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
        below = cursors.read(cursor, float("inf"))
        moves = [step for step in reversed(steps(lookup.face(tx, collection, face))) if step.seq < below][: limit + 1]
        causes = _causes(tx, collection, [step.seq for step in moves])
        items = [
            {"seq": step.seq, "identity_id": step.after, "previous_identity_id": step.before} | causes[step.seq]
            for step in moves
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
        _remembered(tx, collection, identity)
        cursors = Cursors(deps, "identity history", collection.uid, identity)
        below = cursors.read(cursor, float("inf"))
        events = [event for event in reversed(_events(tx, collection, identity)) if event["seq"] < below]
        return cursors.page(events, limit, lambda item: item["seq"])

    page = stable_read(deps, name, read)
    audit_read(deps, actor, "identity.history", name, identity=identity)
    return page


def shares(counts: Counter[str | None]) -> list[dict[str, Any]]:
    """How many faces came from or went to each identity, most first."""
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0] or ""))
    return [{"identity_id": id_, "faces": faces} for id_, faces in ranked]


def _events(tx: Tx, collection: Collection, identity: str) -> list[dict[str, Any]]:
    moves: dict[int, Counter[Step]] = defaultdict(Counter)
    for past in tx.all("identity_pasts", collection=collection.name, identity=identity):
        for step in steps(past):
            if identity in (step.before, step.after):
                moves[step.seq][step] += past["faces"]
    seqs = sorted({*moves, *tx.column("identity_changes", collection=collection.name, identity=identity)})
    causes = _causes(tx, collection, seqs)

    # A large run publishes in many batches, which make one event.
    batches: dict[object, list[int]] = defaultdict(list)
    for seq in seqs:
        batches[causes[seq]["cause"] if causes[seq]["kind"] == "run" else seq].append(seq)
    events, size = [], 0
    for batch in batches.values():
        gained: Counter[str | None] = Counter()
        lost: Counter[str | None] = Counter()
        for step, faces in (move for seq in batch for move in moves[seq].items()):
            if step.after == identity:
                gained[step.before] += faces
            else:
                lost[step.after] += faces
        size += gained.total() - lost.total()
        events.append(
            {"seq": batch[0], "size": size, "gained": shares(gained), "lost": shares(lost)} | causes[batch[0]]
        )
    return events


def _causes(tx: Tx, collection: Collection, seqs: list[int]) -> dict[int, dict[str, Any]]:
    """What happened at each seq. Nothing is known of one that the feed has pruned."""
    found = {cause.pop("seq"): cause for cause in tx.all("change_causes", collection=collection.name, seqs=seqs)}
    return {seq: found.get(seq, _UNKNOWN_CAUSE) for seq in seqs}


def _remembered(tx: Tx, collection: Collection, identity: str) -> None:
    if lookup.identity(tx, collection, identity)["status"] == "erased":
        raise Gone(f"The identity {identity} was erased, and its history with it.")
