"""Records a person's correction, makes it hold at once, and takes it back."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from facegraph.errors import Conflict
from facegraph.identities.decisions import APART, TOGETHER, Decision, in_the_way
from facegraph.limits import MAX_NOTE_LENGTH
from facegraph.services.consistency import locked
from facegraph.services.decision_log import read_decision
from facegraph.services.decision_sides import Sides, check_form, find_sides
from facegraph.services.deps import Deps
from facegraph.services.edits import clean_text
from facegraph.services.events import audit
from facegraph.services.present import read_part
from facegraph.services.rearranging import mark_stale, rearrange
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx


def decide(
    deps: Deps,
    name: str,
    kind: str,
    *,
    faces: Sequence[str] = (),
    identities: Sequence[str] = (),
    note: str | None = None,
    overrule: bool = False,
    version: int | None = None,
    actor: str,
) -> dict[str, Any]:
    """Saying the same again gives the decision that stands. `overrule` frees the named faces from those in the way."""
    check_form(kind, faces, identities)
    note = clean_text("note", note, MAX_NOTE_LENGTH)
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        sides = find_sides(tx, collection, kind, faces, identities, version)
        new = Decision(f"d{secrets.token_hex(8)}", kind, (sides.first, sides.second), sides.identities)
        part = read_part(tx, collection, new.faces)
        for earlier in part.state.decisions:
            if earlier.kind == kind and sorted(map(sorted, earlier.sides)) == sorted(map(sorted, new.sides)):
                return read_decision(tx, collection, earlier.id)

        standing, released = _make_way(tx, collection, part.state.decisions, new, sides, overrule)
        stamp = {"id": new.id, "seq": collection.seq, "kind": kind, "by": actor, "note": note}
        tx.run("create_decision", collection=name, stamp=stamp, identities=sides.identities, sides=list(new.sides))
        tx.run("release_bindings", collection=name, id=new.id, released=released)
        if kind == "ignore":
            tx.run("set_ignored", collection=name, rows=new.faces, ignored=True)
        part = replace(part, state=replace(part.state, decisions=[*standing, new]))
        rearrange(deps, tx, collection, part, "decision", new.id, wanted=sides.wanted)
        if kind in ("confirm", "move"):
            mark_stale(deps, tx, collection, sides.identities)
        audit(deps, tx, actor, "decision.make", name, decision=new.id, kind=kind, identities=sides.identities)
        return read_decision(tx, collection, new.id)


def undo(deps: Deps, name: str, decision_id: str, *, actor: str) -> dict[str, Any]:
    """The faces go back to where the last run and the other decisions put them."""
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        if (before := read_decision(tx, collection, decision_id))["undone"]:
            return before
        undone = tx.one("undo_decision", collection=name, id=decision_id, by=actor) or {}
        bound = undone["first"] + undone["second"]
        if before["kind"] == "ignore":
            tx.run("set_ignored", collection=name, rows=bound, ignored=None)
        part = read_part(tx, collection, bound + undone["restored_rows"], clusters=True)
        for restored in (d for d in part.state.decisions if d.id in undone["restored"]):
            if blocking := in_the_way([d for d in part.state.decisions if d is not restored], restored):
                raise _contradiction(tx, collection, f"It overruled {restored.id}, which now contradicts", blocking)

        parted = before["kind"] in ("split", "reject")
        wanted = dict.fromkeys(undone["second"], before["identities"][0]) if parted else None
        plan = rearrange(deps, tx, collection, part, "undo", decision_id, wanted=wanted, afresh=True)
        homes = dict(zip(part.state.rows.tolist(), plan.identity, strict=True))
        mark_stale(deps, tx, collection, sorted({home for row in bound if (home := homes[row])}))
        if before["kind"] == "ignore":
            tx.run("mark_waiting", collection=name, rows=[row for row in bound if not homes[row]])
        audit(deps, tx, actor, "decision.undo", name, decision=decision_id)
        return read_decision(tx, collection, decision_id)


def _make_way(
    tx: Tx, collection: Collection, earlier: Sequence[Decision], new: Decision, sides: Sides, overrule: bool
) -> tuple[list[Decision], list[list[Any]]]:
    """The earlier decisions as they stand beside the new one, and for each that gave way the rows that it let go."""
    standing, released = list(earlier), []
    # A face that moves must also be free to leave, or it would drag its old identity along.
    leaving = Decision(new.id, "reject", (sides.first, sides.left_behind))
    for demand in [leaving, new] if sides.left_behind else [new]:
        yielding = APART if demand.kind in TOGETHER else TOGETHER
        freed = set(new.faces if new.kind in ("same", "different") else sides.first)
        while blocking := in_the_way(standing, demand):
            able = [d for d in standing if d.id in blocking and d.kind in yielding and freed.intersection(d.faces)]
            if not (overrule and able):
                raise _contradiction(tx, collection, "This contradicts", blocking, can_overrule=bool(able))
            for decision in able:
                # One face is enough to part a pair, and the other keeps its ties.
                rows = freed.intersection(sides.first).intersection(decision.faces) or freed.intersection(
                    decision.faces
                )
                first, second = ([row for row in side if row not in rows] for side in decision.sides)
                standing[standing.index(decision)] = replace(decision, sides=(first, second))
                released.append([decision.id, sorted(rows)])
    return standing, released


def _contradiction(
    tx: Tx, collection: Collection, opening: str, blocking: Sequence[str], can_overrule: bool = False
) -> Conflict:
    decisions = [read_decision(tx, collection, id_) for id_ in blocking]
    listed = ", ".join(f"{d['id']} ({d['kind']}, by {d['by']})" for d in decisions)
    remedy = "Undo what is wrong, or overrule it." if can_overrule else "Undo what is wrong first."
    return Conflict(f"{opening} {listed}. {remedy}", decisions=decisions, can_overrule=can_overrule)
