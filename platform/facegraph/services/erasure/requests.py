"""Erases faces, identities, media and collections for good. The ledger comes first, so nothing brings them back."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import structlog

from facegraph.broker import QUICK
from facegraph.errors import NotFound, PreconditionFailed, Unavailable
from facegraph.services import lookup
from facegraph.services.claims import Claim, seize
from facegraph.services.consistency import locked, storable, update_collection
from facegraph.services.deps import Deps
from facegraph.services.erased import Erased
from facegraph.services.events import audit
from facegraph.services.execution import cause_of, execute
from facegraph.services.jobs import await_job, create_job
from facegraph.services.membership import chunks
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

Choose = Callable[[Tx, Collection], Sequence[int]]
Counts = dict[str, int]


class Unfinished(Unavailable):
    """An erasure is recorded, but its job has failed."""


def erase_face(deps: Deps, name: str, face_id: str, *, actor: str) -> Counts:
    return erase_rows(deps, name, lambda tx, c: [lookup.face(tx, c, face_id)["_row"]], actor=actor, face=face_id)


def erase_identity(deps: Deps, name: str, identity_id: str, *, actor: str, version: int | None = None) -> Counts:
    def members(tx: Tx, collection: Collection) -> list[int]:
        if lookup.identity(tx, collection, identity_id)["status"] != "dissolved":
            lookup.writable_identity(tx, collection, identity_id, version)
        return list(tx.value("member_rows", collection=name, id=identity_id))

    return erase_rows(deps, name, members, actor=actor, identity=identity_id)


def erase_media(deps: Deps, name: str, media_id: str, *, actor: str) -> Counts:
    def seen(tx: Tx, collection: Collection) -> list[int]:
        if (rows := tx.value("media_rows", collection=name, id=media_id) if storable(media_id) else None) is None:
            raise NotFound(f"The collection {name!r} has no media item {media_id!r}.")
        return list(rows)

    return erase_rows(deps, name, seen, actor=actor, media=media_id)


def erase_rows(deps: Deps, name: str, choose: Choose, *, actor: str, recorded: bool = False, **subject: str) -> Counts:
    """`subject` may name the `face`, `identity` or `media` meant. `recorded` says that the ledger has it already."""
    with locked(deps, name, settled="identity" in subject) as (tx, collection):
        rows = sorted(choose(tx, collection))
        params = {kind: id_ for kind, id_ in subject.items() if kind != "face"}
        if not (job_id := _under_way(tx, collection, rows, params)):
            if not recorded:
                deps.ledger.append(_entries(deps, tx, collection, rows, subject))
            audit(deps, tx, actor, "erase", name, faces=len(rows), **subject)
            update_collection(tx, collection, erasures=collection.erasures + 1)
            job_id = _begin(deps, tx, collection, params, actor, doomed=rows)
        claim = seize(deps, tx, job_id)
    return _finish(deps, claim)


def erase_collection(deps: Deps, name: str, *, actor: str, version: int | None = None) -> Counts:
    with locked(deps, name) as (tx, collection):
        if version not in (None, collection.version):
            raise PreconditionFailed(f"The collection {name!r} is not at version {version}. Read it again.")
        deps.ledger.erase_collection(collection.uid)
        audit(deps, tx, actor, "collection.erase", name, faces=collection.faces)
        tx.run("delete_jobs", collection=name)  # whoever has one of them in hand loses it
        update_collection(tx, collection, erasing=True)
        params = {"uid": collection.uid, "dimension": collection.dimension}
        claim = seize(deps, tx, _begin(deps, tx, collection, params, actor))
    return _finish(deps, claim)


def lift(deps: Deps, name: str, ids: Sequence[str], *, actor: str) -> Counts:
    """Allow erased faces or media items, by id, to be imported again. A media item's faces are allowed with it."""
    erased = Erased(deps, name)
    entries = []
    for id_ in ids:
        key = erased.key(id_) if storable(id_) else ""
        found = [table[key] for table in (erased.faces, erased.media) if key in table]
        if not found:
            raise NotFound(f"The ledger has no face or media item {id_!r} for the collection {name!r}.")
        entries += found + [face for face in erased.faces.values() if face.get("media") == key]
    with deps.graph.write() as tx:
        audit(deps, tx, actor, "ledger.lift", name, ids=list(ids))
    deps.ledger.append({"kind": entry["kind"], "key": entry["key"], "lifted": True} for entry in entries)
    return {"lifted": len(entries)}


def _entries(
    deps: Deps, tx: Tx, collection: Collection, rows: Sequence[int], subject: dict[str, str]
) -> list[dict[str, Any]]:
    erased, vectors = Erased(deps, collection.name), deps.folder(collection).vectors(collection.rows)
    more = {"store": collection.uid} | ({"media": erased.key(subject["media"])} if "media" in subject else {})
    faces = [
        erased.entry("face", id_, vector=erased.vector_key(vectors[row]), row=row, **more)
        for chunk in chunks(rows)
        for row, id_ in tx.value("ids_of_rows", collection=collection.name, rows=chunk)
        if vectors[row].any()  # or else an erasure under way has it
    ]
    return faces + [erased.entry(kind, subject[kind]) for kind in ("identity", "media") if kind in subject]


@contextmanager
def left_to_workers(name: str) -> Iterator[None]:
    """For a pass over all collections, which one collection's failing erasure must not stop."""
    try:
        yield
    except Unfinished as error:
        structlog.get_logger().warning("erasure unfinished", collection=name, error=str(error))


def _under_way(tx: Tx, collection: Collection, rows: Sequence[int], params: dict[str, str]) -> str | None:
    """The job that erases all this already, so that asking again adds none."""
    for job in tx.all("unfinished_erasures", collection=collection.name):
        if params.items() <= json.loads(job["params"]).items() and set(rows) <= set(job["doomed"]):
            return str(job["id"])
    return None


def _begin(deps: Deps, tx: Tx, collection: Collection, params: dict[str, Any], actor: str, **more: Any) -> str:
    return create_job(
        deps, tx, collection, "erase", params, actor=actor, queue=QUICK, send=False, committed=True, **more
    )


def _finish(deps: Deps, claim: Claim) -> Counts:
    """In the caller's process, so that the reply means it is done. If that process dies, a worker goes on."""
    try:
        return execute(deps, claim) or await_job(deps, claim.id)["result"]
    except Exception as error:
        raise Unfinished(f"{cause_of(error)} The erasure is recorded, and a worker will finish {claim.id}.") from error
