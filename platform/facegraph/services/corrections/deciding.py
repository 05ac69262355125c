"""Records a person's correction, makes it hold at once, and takes it back."""

import secrets
from collections.abc import Collection as Some
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from facegraph.errors import Conflict
from facegraph.identities.decisions import APART, TOGETHER, Decision, in_the_way
from facegraph.identities.naming import surprises
from facegraph.identities.plan import Plan
from facegraph.identities.state import State
from facegraph.limits import MAX_NOTE_LENGTH
from facegraph.services.consistency import locked, update_collection
from facegraph.services.decision_log import FACES_SHOWN, read_decision
from facegraph.services.decision_sides import Sides, check_form, find_sides
from facegraph.services.deps import Deps
from facegraph.services.edits import clean_text
from facegraph.services.events import audit
from facegraph.services.present import read_part
from facegraph.services.rearranging import mark_stale, rearrange
from facegraph.services.rejecting import take_out, ties_of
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
    aware_of: Some[str] | None = None,
    actor: str,
) -> dict[str, Any]:
    """A person who says the same again gets their decision that stands, and another person gets one of their own.

    `overrule` frees the named faces from decisions in the way. With `aware_of`, it stops short of doing something
    unexpected to any name but those mentioned there.
    """
    check_form(kind, faces, identities)
    note = clean_text("note", note, MAX_NOTE_LENGTH)
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        sides = find_sides(tx, collection, kind, faces, identities, version)
        new = Decision(f"d{secrets.token_hex(8)}", kind, (sides.first, sides.second), sides.identities)
        like = tx.all("like_decisions", collection=name, kind=kind, rows=sides.first[:1] + sides.second[:1])
        twins = [one for one in like if sorted(map(sorted, one["sides"])) == sorted(map(sorted, new.sides))]
        for own in (twin for twin in twins if twin["by"] == actor):
            return read_decision(tx, collection, own["id"])

        if kind == "reject":
            if (ties := ties_of(tx, collection, new)) and not overrule:
                raise _contradiction(tx, collection, "This contradicts", ties, can_overrule=True)
            released, moved = [[tie, sides.first] for tie in ties], take_out(deps, tx, collection, new)
        else:
            part = read_part(tx, collection, new.faces)
            standing, released = _make_way(tx, collection, part.state.decisions, new, sides, overrule)
            part = replace(part, state=replace(part.state, decisions=[*standing, new]))
            plan = rearrange(deps, tx, collection, part, "decision", new.id, wanted=sides.wanted)
            _spare_surprises(part.state, plan, aware_of, merging=kind != "move")
            moved = plan.counts["moved"] + plan.counts["placed"]

        stamp = {"id": new.id, "seq": collection.seq, "kind": kind, "by": actor, "note": note, "moved": moved}
        stamp["_repeats"] = twins[0]["original"] if twins else None
        tx.run("create_decision", collection=name, stamp=stamp, identities=sides.identities, sides=list(new.sides))
        tx.run("release_bindings", collection=name, id=new.id, released=released)
        if kind == "reject" and len(sides.second) == FACES_SHOWN:
            tx.run("keep_apart_from", collection=name, id=new.id)
        if kind == "ignore":
            tx.run("set_ignored", collection=name, rows=new.faces, ignored=True)
        if kind in ("confirm", "move"):
            mark_stale(deps, tx, collection, sides.identities)
        update_collection(tx, collection, changed=collection.seq)
        audit(deps, tx, actor, "decision.make", name, decision=new.id, kind=kind, identities=sides.identities)
        return read_decision(tx, collection, new.id)


def undo(deps: Deps, name: str, decision_id: str, *, aware_of: Some[str] | None = None, actor: str) -> dict[str, Any]:
    """The faces go back to where the last run and the other decisions put them."""
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        if (before := read_decision(tx, collection, decision_id))["undone"]:
            return before
        undone = tx.one("undo_decision", collection=name, id=decision_id, by=actor) or {}
        bound = undone["first"] + undone["second"]
        parted = before["kind"] in ("split", "reject")
        part = read_part(tx, collection, bound + undone["restored_rows"], clusters=True)
        for restored in (d for d in part.state.decisions if d.id in undone["restored"]):
            if blocking := in_the_way([d for d in part.state.decisions if d is not restored], restored):
                raise _contradiction(tx, collection, f"It overruled {restored.id}, which now contradicts", blocking)

        wanted = dict.fromkeys(undone["second"], before["identities"][0]) if parted else None
        plan = rearrange(deps, tx, collection, part, "undo", decision_id, wanted=wanted, afresh=True)
        _spare_surprises(part.state, plan, aware_of, merging=False)
        homes = dict(zip(part.state.rows.tolist(), plan.identity, strict=True))
        mark_stale(deps, tx, collection, sorted({home for row in bound if (home := homes[row])}))
        still_ignored = [d.faces for d in part.state.decisions if d.kind == "ignore"]
        if before["kind"] == "ignore" and bound not in still_ignored:
            tx.run("set_ignored", collection=name, rows=bound, ignored=None)
            tx.run("mark_waiting", collection=name, rows=[row for row in bound if not homes[row]])
        audit(deps, tx, actor, "decision.undo", name, decision=decision_id)
        return read_decision(tx, collection, decision_id)


def _spare_surprises(state: State, plan: Plan, aware_of: Some[str] | None, *, merging: bool) -> None:
    if aware_of is not None and (found := surprises(state, plan, merging=merging)).keys() - aware_of:
        raise Conflict(" ".join(found.values()), surprises=found)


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
