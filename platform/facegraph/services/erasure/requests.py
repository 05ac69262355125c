"""Erases faces, identities, media and collections for good. The ledger comes first, so nothing brings them back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import NamedTuple, cast

import structlog

from facegraph import store
from facegraph.broker import QUICK
from facegraph.errors import NotFound, PreconditionFailed, Unavailable
from facegraph.identities.lineage import Status
from facegraph.services.core import (
    Deps,
    audit,
    find_face,
    find_identity,
    find_media,
    refuse_if_held,
    storable,
    upkeep,
    writable_identity,
)
from facegraph.services.erasure.copies import copy_before_replying
from facegraph.services.erasure.ledger_keys import Erased
from facegraph.services.jobs import await_job, cause_of, create_job, execute, find_job, seize, unfinished
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.jobs import Counts, Erasure, ErasureParams, Job
from facegraph.store.ledger import Entry
from facegraph.values import chunks

Choose = Callable[[Tx, Collection], Sequence[int]]

_FILES_A_JOB = 1000


class Unfinished(Unavailable):
    """An erasure is recorded, but its job has failed."""


class Subject(NamedTuple):
    kind: str  # face, identity or media
    id: str


def rows_of(tx: Tx, collection: Collection, subject: Subject, version: int | None = None) -> list[int]:
    """The faces that go with it. `version` is for an identity."""
    if subject.kind == "face":
        return [find_face(tx, collection, subject.id).row]
    if subject.kind == "media":
        return store.erasure.media_rows(tx, collection.name, find_media(tx, collection, subject.id).id)
    require_erasable(tx, collection, subject.id, version)
    return store.core.member_rows(tx, collection.name, subject.id)


def require_erasable(tx: Tx, collection: Collection, identity_id: str, version: int | None) -> None:
    if find_identity(tx, collection, identity_id).status is not Status.DISSOLVED:
        writable_identity(tx, collection, identity_id, version)


def erase_face(deps: Deps, name: str, face_id: str, *, actor: str) -> Counts:
    return erase_rows(deps, name, partial(rows_of, subject=Subject("face", face_id)), actor=actor, face=face_id)


def erase_identity(deps: Deps, name: str, identity_id: str, *, actor: str, version: int | None = None) -> Counts:
    members = partial(rows_of, subject=Subject("identity", identity_id), version=version)
    return erase_rows(deps, name, members, actor=actor, identity=identity_id)


def erase_media(deps: Deps, name: str, media_id: str, *, actor: str) -> Counts:
    return erase_rows(deps, name, partial(rows_of, subject=Subject("media", media_id)), actor=actor, media=media_id)


def erase_rows(deps: Deps, name: str, choose: Choose, *, actor: str, recorded: bool = False, **subject: str) -> Counts:
    """`subject` may name the `face`, `identity` or `media` meant. `recorded` says that the ledger has it already."""
    with upkeep(deps, name, settled="identity" in subject) as (tx, collection):
        rows = sorted(choose(tx, collection))
        params = {kind: id_ for kind, id_ in subject.items() if kind != "face"}
        if not (job_id := _under_way(tx, collection, rows, params)):
            if not recorded:
                refuse_if_held(collection)
                deps.ledger.append(_entries(deps, tx, collection, rows, subject))
            audit(deps, tx, actor, "erase", name, faces=len(rows), **subject)
            update_collection(tx, collection, erasures=collection.erasures + 1)
            job_id = _begin(deps, tx, collection, params, actor, doomed=rows)
        claim = seize(deps, tx, job_id)
    return finish_erasing(deps, claim)


def erase_files(deps: Deps, name: str, ids: Sequence[str], *, actor: str, replaced: bool = False) -> None:
    """Erase many media items. Those that were only `replaced` stay out of the ledger, so that an edit can be undone."""
    for some in chunks(ids, _FILES_A_JOB):
        with upkeep(deps, name) as (tx, collection):
            rows = {Subject("media", id_): store.erasure.media_rows(tx, name, id_) or [] for id_ in some}
            claim = begin_erasing(deps, tx, collection, rows, actor=actor, replaced=replaced)
        finish_erasing(deps, claim)


def begin_erasing(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    rows: Mapping[Subject, Sequence[int]],
    *,
    actor: str,
    replaced: bool = False,
) -> Job:
    """Record the erasure of many things, under the lock. Once that is committed, `finish_erasing` takes the job."""
    refuse_if_held(collection)
    if not replaced:
        # A face's last entry counts, and lifting a media item finds its faces by theirs.
        last = sorted(rows, key=lambda one: one.kind == "media")
        entries = (_entries(deps, tx, collection, rows[one], {one.kind: one.id}) for one in last)
        deps.ledger.append(list(chain(*entries)))
    doomed = sorted(set(chain(*rows.values())))
    ids = {kind: [one.id for one in rows if one.kind == kind] for kind in ("face", "identity", "media")}
    params = ErasureParams(files=ids["media"], identities=ids["identity"])
    named = {what: some for what, some in {**params, "face_ids": ids["face"]}.items() if some}
    audit(deps, tx, actor, "media.replace" if replaced else "erase", collection.name, faces=len(doomed), **named)
    update_collection(tx, collection, erasures=collection.erasures + 1)
    return seize(deps, tx, _begin(deps, tx, collection, params, actor, doomed))


def erase_collection(deps: Deps, name: str, *, actor: str, version: int | None = None) -> Counts:
    with upkeep(deps, name) as (tx, collection):
        if version not in (None, collection.version):
            raise PreconditionFailed(f"The collection {name!r} is not at version {version}. Read it again.")
        if not deps.ledger.has_collection(collection.uid):
            refuse_if_held(collection)
            deps.ledger.erase_collection(collection.uid)
        audit(deps, tx, actor, "collection.erase", name, faces=collection.faces)
        claim = _begin_deleting(deps, tx, collection, actor)
    return finish_erasing(deps, claim)


def remove_collection(deps: Deps, name: str, uid: str, *, actor: str) -> Counts:
    """Delete it with no entry in the ledger, so that its backup can bring it back. It must be closed."""
    with upkeep(deps, name) as (tx, collection):
        refuse_if_held(collection)
        if collection.uid != uid or not collection.closed_at:
            raise PreconditionFailed(f"The collection {name!r} was opened again meanwhile, so it stays.")
        audit(deps, tx, actor, "collection.remove", name, faces=collection.faces)
        claim = _begin_deleting(deps, tx, collection, actor)
    return finish_erasing(deps, claim)


def _begin_deleting(deps: Deps, tx: Tx, collection: Collection, actor: str) -> Job:
    store.erasure.delete_jobs(tx, collection.name)  # whoever has one of them in hand loses it
    update_collection(tx, collection, erasing=True)
    params = ErasureParams(uid=collection.uid, dimension=collection.dimension)
    return seize(deps, tx, _begin(deps, tx, collection, params, actor))


def lift(deps: Deps, name: str, ids: Sequence[str], *, actor: str) -> Counts:
    """Allow erased faces or media items, by id, to be imported again. A media item's faces are allowed with it."""
    erased = Erased(deps, name)
    entries = []
    for id_ in ids:
        found = erased.find(erased.faces, id_) + erased.find(erased.media, id_) if storable(id_) else []
        if not found:
            raise NotFound(f"The ledger has no face or media item {id_!r} for the collection {name!r}.")
        keys = {entry["key"] for entry in found}
        entries += found + [
            entry for entry in (*erased.faces.values(), *erased.media.values()) if entry.get("media") in keys
        ]
    with deps.graph.write() as tx:
        audit(deps, tx, actor, "ledger.lift", name, ids=list(ids))
    deps.ledger.append(Entry(kind=entry["kind"], key=entry["key"], lifted=True) for entry in entries)
    return {"lifted": len(entries)}


def _entries(deps: Deps, tx: Tx, collection: Collection, rows: Sequence[int], subject: dict[str, str]) -> list[Entry]:
    erased, vectors = Erased(deps, collection.name), deps.folder(collection).vectors(collection.rows)
    name, entries = collection.name, []
    for row, id_ in (face for part in chunks(rows) for face in store.erasure.ids_of_rows(tx, name, part, True)):
        if vectors[row].any():  # or else an erasure under way has it
            entry = erased.entry("face", id_)
            entry.update({"vector": erased.vector_key(vectors[row]), "row": row, "store": collection.uid})
            if "media" in subject:
                entry["media"] = erased.key(subject["media"])
            entries.append(entry)
    for filed in store.media.filed(tx, name, [subject["media"]]) if "media" in subject else ():
        if filed.retagged:
            entries.append({**erased.entry("media", filed.retagged), "media": erased.key(filed.id)})
    return entries + [erased.entry(kind, subject[kind]) for kind in ("identity", "media") if kind in subject]


@contextmanager
def left_to_workers(name: str) -> Iterator[None]:
    """For a pass over all collections, which one collection's failing erasure must not stop."""
    try:
        yield
    except Unfinished as error:
        structlog.get_logger().warning("erasure unfinished", collection=name, error=str(error))


def _under_way(tx: Tx, collection: Collection, rows: Sequence[int], params: dict[str, str]) -> str | None:
    """The job that erases all this already, so that asking again adds none."""
    for job in unfinished(tx, collection.name, Erasure):
        whole = cast(Erasure, find_job(tx, job.id))
        if params.items() <= whole.params.items() and whole.doomed is not None and set(rows) <= set(whole.doomed):
            return job.id
    return None


def _begin(
    deps: Deps, tx: Tx, collection: Collection, params: object, actor: str, doomed: list[int] | None = None
) -> str:
    return create_job(deps, tx, collection, Erasure, params, actor=actor, queue=QUICK, committed=True, doomed=doomed)


def finish_erasing(deps: Deps, claim: Job) -> Counts:
    """In the caller's process, so that the reply means it is done. If that process dies, a worker goes on."""
    try:
        return execute(deps, claim) or dict(await_job(deps, claim.id)["result"])
    except Exception as error:
        raise Unfinished(f"{cause_of(error)} The erasure is recorded, and a worker will finish {claim.id}.") from error
    finally:
        copy_before_replying(deps)
