"""Queued work as its requester sees it. A job lives in Neo4j, and a message only carries its id."""

import json
import secrets
import time
from collections.abc import Mapping
from typing import Any

from facegraph.broker import EXECUTE_JOB, WORK
from facegraph.errors import Conflict, NotFound, Unavailable
from facegraph.progress import Progress, silent
from facegraph.services.consistency import storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit
from facegraph.services.presence import present
from facegraph.store.collection import Collection, as_properties
from facegraph.store.graph import Tx

UNFINISHED = ("queued", "running", "awaiting_approval")

_SHOWN = ("id", "kind", "collection", "status", "stage", "done", "total", "error", "by")
_TIMES = ("created_at", "started_at", "finished_at")
_POLL_SECONDS = 0.05
_LONGEST_POLL_SECONDS = 0.5
_SECONDS_WITHOUT_A_WORKER = 20


def new_job_id(kind: str) -> str:
    return f"{kind}-{secrets.token_hex(8)}"


def create_job(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    kind: str,
    params: Mapping[str, Any],
    *,
    actor: str,
    queue: str = WORK,
    job_id: str | None = None,
    send: bool = True,
    **properties: Any,
) -> str:
    """Call it under the collection's lock. A job with `committed=True` can only roll forward."""
    job_id = job_id or new_job_id(kind)
    fields = {"kind": kind, "collection": collection.name, "number": collection.seq, "queue": queue, "by": actor}
    tx.run("create_job", id=job_id, properties=as_properties({**fields, "params": dict(params), **properties}))
    if send:
        send_after_commit(deps, tx, job_id, queue)
    return job_id


def send_after_commit(deps: Deps, tx: Tx, job_id: str, queue: str) -> None:
    tx.after_commit(lambda: deps.broker.send(EXECUTE_JOB, job_id, queue))


def describe_job(job: Mapping[str, Any]) -> dict[str, Any]:
    return {name: job.get(name) for name in (*_SHOWN, *_TIMES)} | {"result": json.loads(job.get("result", "null"))}


def get_job(deps: Deps, job_id: str) -> dict[str, Any]:
    with deps.graph.read() as tx:
        return describe_job(_job(tx, job_id))


def await_job(deps: Deps, job_id: str, progress: Progress = silent) -> dict[str, Any]:
    """The job once it has ended or waits for approval. Gives up if no worker could take it."""
    started = last_seen = time.monotonic()
    while True:
        with deps.graph.read() as tx:
            job = _job(tx, job_id)
            if job["status"] not in ("queued", "running"):
                return describe_job(job)
            refuse_to_wait_for(job)
            if any(worker["queue"] == job["queue"] for worker in present(tx)):
                last_seen = time.monotonic()
        if time.monotonic() - last_seen > _SECONDS_WITHOUT_A_WORKER:
            raise Unavailable(f"No worker is running, so {job_id} waits. It goes on after `facegraph up`.")
        progress(job.get("stage") or "queued", job.get("done", 0), job.get("total", 0))
        time.sleep(min(_POLL_SECONDS + (time.monotonic() - started) / 200, _LONGEST_POLL_SECONDS))


def refuse_to_wait_for(job: Mapping[str, Any]) -> None:
    if job.get("set_aside") and job.get("paused"):
        raise Unavailable(f"{job['id']} keeps failing, and is set aside until that is mended: {job['error']}")


def cancel_job(deps: Deps, job_id: str, *, actor: str) -> dict[str, Any]:
    """A job that a worker has in hand gets a flag, and stops when it next reports progress."""
    with deps.graph.write() as tx:
        job = lock_job(tx, _job(tx, job_id))
        if job["status"] not in (*UNFINISHED, "cancelled"):
            raise Conflict(f"{job_id} has already {job['status']}, so it cannot be cancelled.")
        if job.get("committed"):
            raise Conflict(f"{job_id} has begun to write, and must finish. A run can then be rolled back.")
        if job["status"] != "cancelled":
            audit(deps, tx, actor, "job.cancel", job["collection"], job=job_id)
            if job.get("leased"):
                update_job(tx, job_id, cancel=True)
            else:
                end_job(deps, tx, job, "cancelled")
        return describe_job(_job(tx, job_id))


def lock_job(tx: Tx, job: Mapping[str, Any]) -> dict[str, Any]:
    """The job as it is under its collection's lock and its own. `leased` and `lapsed` tell of its lease."""
    tx.run("lock_collection", collection=job["collection"])
    return tx.value("lock_job", id=job["id"]) or {**job, "status": "cancelled"}


def update_job(tx: Tx, job_id: str, **changes: Any) -> None:
    tx.run("update_job", id=job_id, changes=as_properties(changes))


def end_job(deps: Deps, tx: Tx, job: Mapping[str, Any], status: str, **changes: Any) -> None:
    """Call it under the collection's lock. Frees whatever waited for the job."""
    tx.run("end_job", id=job["id"], status=status, changes=as_properties({"error": None, **changes}))
    if job["kind"] == "run":
        free_collection(deps, tx, job)
    others = tx.column("unfinished_jobs", collection=job["collection"])
    for child in others:
        if child.get("parent") == job["id"]:
            tx.run("end_job", id=child["id"], status="cancelled", changes={})
    if (parent := job.get("parent")) and not any(other.get("parent") == parent for other in others):
        tx.run("wake_job", id=parent)
        send_after_commit(deps, tx, parent, job["queue"])


def free_collection(deps: Deps, tx: Tx, run: Mapping[str, Any]) -> None:
    """The run has stopped, so the next one can start."""
    tx.run("release_collection", collection=run["collection"], run=run["id"])
    for job in tx.column("unfinished_jobs", collection=run["collection"]):
        if (job["kind"], job["status"]) == ("run", "queued"):
            send_after_commit(deps, tx, job["id"], WORK)
            return


def _job(tx: Tx, job_id: str) -> dict[str, Any]:
    if not (job := storable(job_id) and tx.value("job", id=job_id)):
        raise NotFound(f"No job has the id {job_id!r}. Old jobs are pruned.")
    return job
