"""Publishes a change that is too large for one transaction, and that cannot be divided.

Each of its identities gets an unseen twin, and the twins get their faces a batch at a time. One commit then swaps them
in. Reads go by MEMBER_OF to an Identity, so they see the old membership until then. Decisions and live faces wait.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from facegraph import store
from facegraph.parts import Bundle
from facegraph.services.core import announce, land_whole
from facegraph.services.jobs import advance, claimed
from facegraph.services.membership import settle_losses
from facegraph.services.runs import steps
from facegraph.services.runs.requests import find_run
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.membership import Step, write_step
from facegraph.values import chunks

Write = Callable[[Tx, Collection], object]

_A_BATCH = 5000


def begin_switch(shop: RunWorkshop, tx: Tx, collection: Collection, step: Step) -> None:
    """Call it under the lock. All its moves will have this seq."""
    name = f"switch{collection.seq}"
    shop.discard(name)  # a transaction that failed may have had the same seq
    shop.keep(name, Bundle({}, step=step, erasures=collection.erasures))
    update_collection(tx, collection, switching=collection.seq)
    store.jobs.update(tx, shop.claim.id, switched=0)
    announce(tx, collection, "run", cause=shop.claim.id)


def finish_switch(shop: RunWorkshop, report: Callable[[], None]) -> None:
    """Carry on with the one that has begun, if any, and clear away the nodes that it leaves."""
    deps, claim = shop.deps, shop.claim
    with claimed(deps, claim) as (tx, collection):
        job = find_run(tx, collection, claim.id)
    if collection.switching:
        for number, write in enumerate(_writes(shop, collection.switching), 1):
            if number > job.switched:
                report()
                deps.require_space()
                with claimed(deps, claim) as (tx, collection):
                    write(tx, collection)
                    advance(tx, claim, job.step, switched=number)
    while True:
        report()
        with claimed(deps, claim) as (tx, collection):
            if not store.switching.drop_unseen(tx, collection.name, _A_BATCH):
                return


def _writes(shop: RunWorkshop, seq: int) -> Iterator[Write]:
    """A transaction each, and the same ones every time."""
    begun = shop[f"switch{seq}"].documents
    step: Step = begun["step"]
    name, run, ids = shop.collection.name, shop.claim.id, steps.identities_of(step)
    staying = shop.once(f"switch{seq}-staying", lambda: _staying(shop, step)).documents["faces"]
    coming = [*step.get("create_identities", ()), *step.get("revise_identities", ())]
    quality = {item["id"]: item.get("quality", 0.0) for item in coming}

    def make_twins(ids: list[str], tx: Tx, _: Collection) -> None:
        store.switching.create_twins(tx, name, [(id_, quality.get(id_)) for id_ in ids])

    def link(faces: list[Any], tx: Tx, _: Collection) -> None:
        store.switching.link_twins(tx, name, _by_identity(faces))

    def move(faces: list[Any], tx: Tx, collection: Collection) -> None:
        store.membership.leave_identities(tx, name, [face[1] for face in faces], seq, collection.history_floor, False)
        store.switching.join_twins(tx, name, _by_identity(face for face in faces if face[0]), seq)

    def swap(ids: list[str], tx: Tx, _: Collection) -> None:
        store.switching.swap_twins(tx, name, ids)

    def count(tx: Tx, collection: Collection) -> None:
        if collection.erasures != begun["erasures"]:
            settle_erasures(shop, tx, collection)
        store.links.follow_faces(tx, collection, ids, swapped=True)
        update_collection(tx, collection, identities=store.runs.count_identities(tx, name), publishing=None)

    def together(writes: list[Write], tx: Tx, collection: Collection) -> None:
        if writes[-1] is not count:
            update_collection(tx, collection, publishing=run)
        for write in writes:
            write(tx, collection)
        land_whole(shop.deps, tx, collection)

    def each(*kinds: str) -> list[Write]:
        return [partial(write_step, step=piece, cause=run) for piece in steps.pieces(step, _A_BATCH, *kinds)]

    joining = [(id_, *face) for id_, *columns in step.get("join_identities", ()) for face in zip(*columns, strict=True)]
    only_leaving = set(step.get("leave_identities", ())).difference(face[1] for face in joining)
    joining += [(None, row, None) for row in sorted(only_leaving)]
    yield from (partial(make_twins, chunk) for chunk in chunks(ids, _A_BATCH))
    yield from (partial(link, chunk) for chunk in chunks(staying, _A_BATCH))
    yield from (partial(move, chunk) for chunk in chunks(joining, _A_BATCH))
    yield from each("set_clusters")

    switch: list[Write] = [*each("create_identities"), *(partial(swap, chunk) for chunk in chunks(ids, _A_BATCH))]
    switch += [*each("revise_identities", "retire_identities", "record_splits"), count]
    # With so many identities that even this takes several commits, reads wait for the last.
    yield from (partial(together, some) for some in ([switch] if len(ids) <= steps.AT_ONCE else chunks(switch, 1)))

    yield from each("remember_faces", "forget_descriptions", "mark_stale")
    for chunk in chunks(ids):
        yield partial(announce, kind="run", cause=run, identities=chunk)
    for rows in chunks(steps.moving_rows(step)):
        yield partial(announce, kind="run", cause=run, rows=rows)
    yield partial(update_collection, switching=None)


def settle_erasures(shop: RunWorkshop, tx: Tx, collection: Collection) -> None:
    """Correct the identities that were written with faces that have since been erased."""
    shrunk = store.runs.missized_identities(tx, collection.name)
    emptied = settle_losses(shop.deps, tx, collection, shrunk)
    announce(tx, collection, "erased", identities=sorted({*shrunk, *emptied}))


def _staying(shop: RunWorkshop, step: Step) -> Bundle:
    """The identity and the row of each face that does not move."""
    leaving, faces = set(step.get("leave_identities", ())), []
    with shop.deps.graph.read() as tx:
        for ids in chunks([str(item["id"]) for item in step.get("revise_identities", ())], _A_BATCH):
            found = store.switching.members_of(tx, shop.collection.name, ids)
            faces += [(id_, row) for id_, rows in found for row in rows if row not in leaving]
    return Bundle({}, faces=faces)


def _by_identity(faces: Iterable[Any]) -> list[Any]:
    """From an id and some values for each face, to each id with a list for each of the values."""
    return [(id_, *map(list, list(zip(*own, strict=True))[1:])) for id_, own in groupby(faces, itemgetter(0))]
