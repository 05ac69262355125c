"""The one way that faces change identity in the graph, for runs, decisions and live faces."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from facegraph import store
from facegraph.identities.lineage import Status
from facegraph.identities.plan import Plan
from facegraph.identities.state import State
from facegraph.services.core import Deps, announce
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.membership import Retirement, Step
from facegraph.values import chunks


def steps_for(state: State, plan: Plan, confidence: Sequence[float | None]) -> Iterator[Step]:
    """What takes the graph from `state` to `plan`. `confidence` has an entry for each face."""
    sizes: dict[str | None, int] = defaultdict(int)
    for id_ in plan.identity:
        sizes[id_] += 1
    active = [id_ for id_, fate in plan.fates.items() if fate.status is Status.ACTIVE]
    items = {id_: {"id": id_, "size": sizes[id_]} for id_ in active}
    yield from (Step(create_identities=part) for part in chunks([items[i] for i in active if plan.fates[i].new]))
    yield from (Step(revise_identities=part) for part in chunks([items[i] for i in active if not plan.fates[i].new]))

    rows = state.rows.tolist()
    moved = [face for face, (old, new) in enumerate(zip(state.identity, plan.identity, strict=True)) if old != new]
    for chunk in chunks(sorted(moved, key=lambda face: plan.identity[face] or "")):
        joining: dict[str, list[int]] = defaultdict(list)
        for face in chunk:
            if id_ := plan.identity[face]:
                joining[id_].append(face)
        yield Step(
            leave_identities=[rows[face] for face in chunk if state.identity[face]],
            join_identities=[
                (id_, [rows[face] for face in faces], [confidence[face] for face in faces])
                for id_, faces in joining.items()
            ],
        )
    keys = zip(rows, state.cluster, plan.cluster, strict=True)
    yield from (Step(set_clusters=part) for part in chunks([(row, new) for row, old, new in keys if old != new]))

    retired = [
        Retirement(id=id_, status=fate.status, heir=fate.heir, successors=fate.successors)
        for id_, fate in plan.fates.items()
        if fate.status is not Status.ACTIVE
    ]
    # A retired identity keeps its name and notes for as long as one of its last faces is not erased.
    described = {one["id"] for one in retired if state.known[one["id"]].described}
    last_faces = [(id_, rows[face]) for face in moved if (id_ := state.identity[face]) and id_ in described]
    splits = [(id_, fate.split_from) for id_, fate in plan.fates.items() if fate.split_from]
    yield from (Step(remember_faces=part) for part in chunks(last_faces))
    yield from (Step(forget_descriptions=part) for part in chunks(sorted(described)))
    yield from (Step(retire_identities=part) for part in chunks(retired))
    yield from (Step(record_splits=part) for part in chunks(splits))


def apply_steps(tx: Tx, collection: Collection, steps: Iterable[Step], kind: str, cause: str | None) -> None:
    """Call it once in a locked transaction. A face that was erased meanwhile is skipped."""
    rows: set[int] = set()
    identities: list[str] = []
    for step in steps:
        store.membership.write_step(tx, collection, step, cause)
        rows.update(step.get("leave_identities", ()), *(item[1] for item in step.get("join_identities", ())))
        changed = *step.get("create_identities", ()), *step.get("revise_identities", ())
        identities += [str(item["id"]) for item in (*changed, *step.get("retire_identities", ()))]
    store.links.follow_faces(tx, collection, identities)
    if rows or identities:
        announce(tx, collection, kind, cause=cause, rows=sorted(rows), identities=identities)


def mark_stale(deps: Deps, tx: Tx, collection: Collection, identities: Sequence[str]) -> None:
    """Have the quick worker redo their scores and edges."""
    store.membership.mark_stale(tx, collection.name, identities)
    deps.settle_after_commit(tx, collection.name)


def settle_losses(deps: Deps, tx: Tx, collection: Collection, ids: Sequence[str]) -> list[str]:
    """Correct the identities that lost faces to an erasure.

    Gives those that are now erased themselves, with all that had merged into them.
    """
    store.links.drop_bereft(tx, collection, ids)
    sizes = store.membership.resize_identities(tx, collection.name, ids)
    mark_stale(deps, tx, collection, [id_ for id_, size, _ in sizes if size])
    emptied = {id_: was_active for id_, size, was_active in sizes if not size}
    update_collection(tx, collection, identities=collection.identities - sum(emptied.values()))
    return store.membership.erase_identities(tx, collection.name, list(emptied))
