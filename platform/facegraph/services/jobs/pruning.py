"""Removes the files and the history that are no longer needed."""

from contextlib import suppress

from facegraph import store
from facegraph.errors import NotFound, Unavailable
from facegraph.services.core import Deps, get_collection, list_collections, upkeep
from facegraph.store import Collection
from facegraph.store.core import update_collection
from facegraph.store.jobs import Job, Run
from facegraph.store.vault import RUN_BUNDLES, Folder

_DAY_SECONDS = 86_400


def prune_files(deps: Deps, pruned: dict[str, object] | None = None) -> None:
    """A folder whose lock is held, as during an import or a backup, is left for next time.

    `pruned` is for a caller that comes again. A collection is passed over while it and its files are as they were then.
    """
    uids, pruned = deps.vault.uids(), {} if pruned is None else pruned  # first: a folder is made after its collection
    with deps.graph.read() as tx:
        collections = {found.uid: found for found in store.core.all_collections(tx)}
    for uid in uids:
        with suppress(NotFound, Unavailable):
            if collection := collections.get(uid):
                folder = deps.folder(collection)
                if (state := (collection.seq, folder.contents())) != pruned.get(uid):
                    with folder.lock(0):
                        remove_unreferenced(deps, folder, collection.name)
                    pruned[uid] = state
            elif deps.ledger.has_collection(uid):
                deps.vault.folder(uid).destroy()  # a run that was under way wrote into it after the erasure


def remove_unreferenced(deps: Deps, folder: Folder, name: str) -> None:
    """Call it under the folder's lock.

    The order of the three reads matters. A bundle that was there before its job was seen to have ended is named by
    the collection by then, or never will be.
    """
    bundles = folder.bundles()
    with deps.graph.read() as tx:
        jobs = store.jobs.unfinished(tx, name)
        collection = get_collection(tx, name)
    if deps.folder(collection).path != folder.path:
        return
    in_use = {job.id for job in jobs if not _outdated(job, collection)}
    named = {getattr(collection, what) for what in RUN_BUNDLES}
    # These have no trace of a vector.
    named |= {kept for job in jobs if isinstance(job, Run) for kept in (job.moves, job.params.labels)}
    for bundle in bundles:
        if bundle.partition(".")[0] not in in_use and bundle not in named:
            folder.remove(bundle)
    deps.folder(collection).drop_tail(collection.rows)
    deps.folder(collection).drop_other_vectors()


def _outdated(job: Job, collection: Collection) -> bool:
    """A run that has not committed loses its scratch files to an erasure, and starts again."""
    snapshot = job.snapshot if isinstance(job, Run) and not job.committed else None
    return snapshot is not None and snapshot.erasures != collection.erasures


def prune_history(deps: Deps) -> None:
    settings = deps.settings
    with deps.graph.write() as tx:
        store.jobs.prune_workers(tx)
        store.jobs.prune_jobs(tx, settings.keep_job_days * _DAY_SECONDS)
    for known in list_collections(deps):
        with suppress(NotFound):
            prune_collection(deps, known.name)


def prune_collection(deps: Deps, name: str) -> None:
    with upkeep(deps, name) as (tx, collection):
        if collection.closed_at or collection.legal_hold:
            return
        feed = store.jobs.prune_changes(tx, name, deps.settings.keep_feed_days * _DAY_SECONDS)
        history = store.jobs.prune_runs(tx, name, deps.settings.keep_runs)
        floors = {"feed_floor": feed or 0, "history_floor": history or 0}
        update_collection(tx, collection, **{key: max(at, getattr(collection, key)) for key, at in floors.items()})
