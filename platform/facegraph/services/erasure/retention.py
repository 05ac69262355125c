"""Erases the faces that have outlived their collection's retention period."""

from facegraph import store
from facegraph.services.core import Deps, list_collections
from facegraph.services.erasure.requests import erase_rows, left_to_workers
from facegraph.store import Collection, Tx
from facegraph.store.jobs import JobStatus

_FACES_A_PASS = 10_000


def erase_expired(deps: Deps) -> None:
    """A collection with a run under way waits for it, since each erasure would make the run start again."""
    for collection in (one for one in list_collections(deps) if one.retention_days):
        with deps.graph.read() as tx:
            jobs = store.jobs.unfinished(tx, collection.name)
            due = not any(job.status is JobStatus.RUNNING for job in jobs) and _expired(tx, collection)
        if due:
            with left_to_workers(collection.name):
                erase_rows(deps, collection.name, _expired, actor="retention")


def _expired(tx: Tx, collection: Collection) -> list[int]:
    if collection.retention_days is None or collection.legal_hold:
        return []
    seconds = collection.retention_days * 86_400
    return store.erasure.expired_rows(tx, collection.name, seconds, _FACES_A_PASS)
