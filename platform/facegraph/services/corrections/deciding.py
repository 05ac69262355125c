"""Records a person's correction, makes it hold at once, and takes it back."""

from collections.abc import Collection as Some
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from facegraph import store
from facegraph.errors import Conflict
from facegraph.identities.decisions import Decision, in_the_way, new_decision_id
from facegraph.identities.kinds import APART, ASIDE, RULES, TOGETHER, VOUCHING, Kind
from facegraph.identities.naming import surprises
from facegraph.identities.plan import Plan
from facegraph.identities.state import State
from facegraph.limits import MAX_NOTE_LENGTH
from facegraph.services.core import Deps, audit, locked
from facegraph.services.corrections.log import FACES_SHOWN, find_decision, read_decision
from facegraph.services.corrections.naming import clean_text
from facegraph.services.corrections.rejecting import take_out, ties_of
from facegraph.services.corrections.sides import Sides, checked_kind, find_sides
from facegraph.services.membership import mark_stale, read_part, rearrange
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.values import Document


def decide(deps: Deps, name: str, kind: str, **details: Any) -> Document:
    """`details` are those of `decide_within`."""
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        return decide_within(deps, tx, collection, kind, **details)


def decide_within(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    kind: str,
    *,
    faces: Sequence[str] = (),
    identities: Sequence[str] = (),
    note: str | None = None,
    overrule: bool = False,
    version: int | None = None,
    aware_of: Some[str] | None = None,
    actor: str,
) -> Document:
    """A person who says the same again gets their decision that stands, as `repeated`. Another gets one of their own.

    `overrule` frees the named faces from decisions in the way. With `aware_of`, it stops short of doing something
    unexpected to any name but those mentioned there. Without that, it raises only before it writes.
    """
    name, kind = collection.name, checked_kind(kind, faces, identities)
    note = clean_text("note", note, MAX_NOTE_LENGTH)
    sides = find_sides(tx, collection, kind, faces, identities, version)
    new = Decision(new_decision_id(), kind, (sides.first, sides.second), sides.identities)
    like = store.corrections.like_decisions(tx, name, kind, sides.first[:1] + sides.second[:1])
    twins = [one for one in like if sorted(map(sorted, one.sides)) == sorted(map(sorted, new.sides))]
    if own := next((twin for twin in twins if twin.by == actor), None):
        return read_decision(tx, collection, own.id) | {"repeated": True}

    if kind is Kind.REJECT:
        if (ties := ties_of(tx, collection, new)) and not overrule:
            raise _contradiction(tx, collection, "This contradicts", ties, can_overrule=True)
        released, moved = [(tie, sides.first) for tie in ties], take_out(deps, tx, collection, new)
        warnings = {}
    else:
        part = read_part(tx, collection, new.faces)
        standing, released = _make_way(tx, collection, part.state.decisions, new, sides, overrule)
        part = replace(part, state=replace(part.state, decisions=[*standing, new]))
        plan = rearrange(deps, tx, collection, part, "decision", new.id, wanted=sides.wanted)
        warnings = _warnings(part.state, plan, aware_of, merging=RULES[kind].joins_people)
        moved = plan.counts["moved"] + plan.counts["placed"]

    stamp = {"id": new.id, "seq": collection.seq, "kind": kind, "identities": sides.identities, "moved": moved}
    said = {"by": actor, "note": note, "_repeats": twins[0].original if twins else None}
    store.corrections.create_decision(tx, name, {**stamp, **said}, new.sides)
    store.corrections.release_bindings(tx, name, new.id, released)
    if kind is Kind.REJECT and len(sides.second) == FACES_SHOWN:
        store.corrections.keep_apart_from(tx, name, new.id)
    if kind in ASIDE:
        store.corrections.set_ignored(tx, name, new.faces, True)
    if kind in VOUCHING:
        mark_stale(deps, tx, collection, sides.identities)
    update_collection(tx, collection, changed=collection.seq)
    audit(deps, tx, actor, "decision.make", name, decision=new.id, kind=kind, identities=sides.identities)
    return read_decision(tx, collection, new.id) | warnings


def undo(deps: Deps, name: str, decision_id: str, *, aware_of: Some[str] | None = None, actor: str) -> Document:
    deps.require_space()
    with locked(deps, name, settled=True) as (tx, collection):
        return undo_within(deps, tx, collection, decision_id, aware_of=aware_of, actor=actor)


def undo_within(
    deps: Deps, tx: Tx, collection: Collection, decision_id: str, *, aware_of: Some[str] | None = None, actor: str
) -> Document:
    """The faces go back to where the last run and the other decisions put them."""
    name = collection.name
    if (before := find_decision(tx, collection, decision_id).decision).undone:
        return read_decision(tx, collection, decision_id)
    undone = store.corrections.undo_decision(tx, name, decision_id, actor, collection.seq)
    bound = undone.first + undone.second
    parted = before.kind in APART and RULES[before.kind].takes_out
    part = read_part(tx, collection, bound + undone.restored_rows, clusters=True)
    for restored in (d for d in part.state.decisions if d.id in undone.restored):
        if blocking := in_the_way([d for d in part.state.decisions if d is not restored], restored):
            raise _contradiction(tx, collection, f"It overruled {restored.id}, which now contradicts", blocking)

    wanted = dict.fromkeys(undone.second, before.identities[0]) if parted else None
    plan = rearrange(deps, tx, collection, part, "undo", decision_id, wanted=wanted, afresh=True)
    warnings = _warnings(part.state, plan, aware_of, merging=False)
    homes = dict(zip(part.state.rows.tolist(), plan.identity, strict=True))
    mark_stale(deps, tx, collection, sorted({home for row in bound if (home := homes[row])}))
    still_ignored = [d.faces for d in part.state.decisions if d.kind in ASIDE]
    if before.kind in ASIDE and bound not in still_ignored:
        store.corrections.set_ignored(tx, name, bound, None)
        store.membership.mark_waiting(tx, name, [row for row in bound if not homes[row]])
    audit(deps, tx, actor, "decision.undo", name, decision=decision_id)
    return read_decision(tx, collection, decision_id) | warnings


def _warnings(state: State, plan: Plan, aware_of: Some[str] | None, *, merging: bool) -> Document:
    """What to add to the answer about names. A caller who gives `aware_of` is asked beforehand."""
    found = surprises(state, plan, merging=merging)
    if aware_of is not None and found.keys() - aware_of:
        raise Conflict(" ".join(found.values()), surprises=found)
    return {"warnings": list(found.values())} if found else {}


def _make_way(
    tx: Tx, collection: Collection, earlier: Sequence[Decision], new: Decision, sides: Sides, overrule: bool
) -> tuple[list[Decision], list[tuple[str, list[int]]]]:
    """The earlier decisions as they stand beside the new one, and for each that gave way the rows that it let go."""
    standing, released = list(earlier), []
    # A face that moves must also be free to leave, or it would drag its old identity along.
    leaving = Decision(new.id, Kind.REJECT, (sides.first, sides.left_behind))
    for demand in [leaving, new] if sides.left_behind else [new]:
        yielding = APART if demand.kind in TOGETHER else TOGETHER
        freed = set(new.faces if RULES[new.kind].faces == 2 else sides.first)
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
                released.append((decision.id, sorted(rows)))
    return standing, released


def _contradiction(
    tx: Tx, collection: Collection, opening: str, blocking: Sequence[str], can_overrule: bool = False
) -> Conflict:
    decisions = [read_decision(tx, collection, id_) for id_ in blocking]
    listed = ", ".join(f"{d['id']} ({d['kind']}, by {d['by']})" for d in decisions)
    remedy = "Undo what is wrong, or overrule it." if can_overrule else "Undo what is wrong first."
    return Conflict(f"{opening} {listed}. {remedy}", decisions=decisions, can_overrule=can_overrule)
