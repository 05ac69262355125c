"""Queued work as its requester sees it. A job lives in Neo4j, and a message only carries its id."""

import secrets
import time
from collections.abc import Sequence
from typing import TypeVar

from facegraph import store
from facegraph.broker import EXECUTE_JOB, WORK
from facegraph.errors import Conflict, InvalidInput, NotFound, Unavailable
from facegraph.progress import Progress, silent
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, Page, audit, storable
from facegraph.services.jobs.workers import living_workers
from facegraph.store import Collection, Tx
from facegraph.store.jobs import KINDS, BaseJob, Erasure, Job, JobStatus, Photos, Run
from facegraph.store.queries import as_properties
from facegraph.values import Document

AnyKind = TypeVar("AnyKind", bound=BaseJob)

_SHOWN = ("id", "kind", "collection", "status", "stage", "done", "total", "error", "by")
_POLL_SECONDS = 0.05
_LONGEST_POLL_SECONDS = 0.5
_SECONDS_WITHOUT_A_WORKER = 20


def new_job_id(kind: type[Job]) -> str:
    return f"{kind.model_fields['kind'].default}-{secrets.token_hex(8)}"


def create_job(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    kind: type[Job],
    params: object,
    *,
    actor: str,
    queue: str = WORK,
    job_id: str | None = None,
    committed: bool = False,
    **properties: object,
) -> str:
    """Call it under the collection's lock. A `committed` job can only roll forward, and is the caller's to `seize`."""
    job_id = job_id or new_job_id(kind)
    properties |= {"kind": kind.model_fields["kind"].default, "params": params, "committed": committed or None}
    properties |= {"collection": collection.name, "number": collection.seq, "queue": queue, "by": actor}
    store.jobs.create(tx, job_id, as_properties(properties))
    if not committed:
        send_after_commit(deps, tx, job_id, queue)
    return job_id


def send_after_commit(deps: Deps, tx: Tx, job_id: str, queue: str) -> None:
    tx.after_commit(lambda: deps.broker.send(EXECUTE_JOB, job_id, queue))


def unfinished(tx: Tx, name: str, kind: type[AnyKind]) -> list[AnyKind]:
    """A collection's jobs of one kind, oldest first."""
    return [job for job in store.jobs.unfinished(tx, name) if isinstance(job, kind)]


def describe_job(job: Job) -> Document:
    times = {"created_at": job.created_at, "started_at": job.started_at, "finished_at": job.finished_at}
    return job.pick(*_SHOWN) | times | {"result": job.result}


def find_job(tx: Tx, job_id: str) -> Job:
    if not (storable(job_id) and (job := store.jobs.find(tx, job_id))):
        raise NotFound(f"No job has the id {job_id!r}. Old jobs are pruned.")
    return job


def get_job(deps: Deps, job_id: str) -> Document:
    with deps.graph.read() as tx:
        return describe_job(find_job(tx, job_id))


def list_jobs(
    deps: Deps,
    collections: Sequence[str] | None = None,
    *,
    status: str | None = None,
    kind: str | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page:
    """Newest first, of those collections or of all."""
    if kind not in (None, *KINDS) or status not in (None, *JobStatus):
        raise InvalidInput(f"A job's kind is one of {', '.join(KINDS)}, and its status one of {', '.join(JobStatus)}.")
    cursors = Cursors(deps, "jobs", collections, status, kind)
    at, id_ = cursors.read(cursor, ("9999-01-01T00:00Z", ""))
    with deps.graph.read() as tx:
        found = store.jobs.jobs_before(tx, at, id_, collections, status, kind, limit + 1)
    return cursors.page([describe_job(job) for _, job in found], limit, lambda job: (found[limit - 1][0], job["id"]))


def await_job(deps: Deps, job_id: str, progress: Progress = silent) -> Document:
    """The job once it has ended or waits for approval. Gives up if no worker could take it."""
    started = last_seen = time.monotonic()
    while True:
        with deps.graph.read() as tx:
            if not (job := find_job(tx, job_id)).status.under_way:
                return describe_job(job)
            refuse_to_wait_for(job)
            if isinstance(job, Run) and not job.stage:  # it cannot begin before these have ended
                for ahead in (*unfinished(tx, job.collection, Erasure), *unfinished(tx, job.collection, Run)):
                    refuse_to_wait_for(ahead)
            if any(worker.queue == job.queue for worker in living_workers(tx)):
                last_seen = time.monotonic()
        if time.monotonic() - last_seen > _SECONDS_WITHOUT_A_WORKER:
            raise Unavailable(f"No worker is running, so {job_id} waits. It goes on after `facegraph up`.")
        progress(job.stage or "queued", job.done or 0, job.total or 0)
        time.sleep(min(_POLL_SECONDS + (time.monotonic() - started) / 200, _LONGEST_POLL_SECONDS))


def refuse_to_wait_for(job: BaseJob) -> None:
    if job.set_aside and job.paused:
        raise Unavailable(f"{job.id} keeps failing, and is set aside until that is mended: {job.error}")


def cancel_job(deps: Deps, job_id: str, *, actor: str) -> Document:
    """A job that a worker has in hand gets a flag, and stops when it next reports progress."""
    with deps.graph.write() as tx:
        job = lock_job(tx, find_job(tx, job_id))
        if job.status in (JobStatus.SUCCEEDED, JobStatus.FAILED):
            raise Conflict(f"{job_id} has already {job.status}, so it cannot be cancelled.")
        if job.committed:
            raise Conflict(f"{job_id} has begun to write, and must finish. A run can then be rolled back.")
        if job.status is not JobStatus.CANCELLED:
            audit(deps, tx, actor, "job.cancel", job.collection, job=job_id)
            if job.leased:
                store.jobs.update(tx, job_id, cancel=True)
            else:
                end_job(deps, tx, job, JobStatus.CANCELLED)
        return describe_job(find_job(tx, job_id))


def lock_job(tx: Tx, job: Job) -> Job:
    """The job as it is under its collection's lock and its own. One that was deleted counts as cancelled."""
    store.core.lock_collection(tx, job.collection)
    return store.jobs.lock(tx, job.id) or job.model_copy(update={"status": JobStatus.CANCELLED})


def end_job(deps: Deps, tx: Tx, job: Job, status: JobStatus, **changes: object) -> None:
    """Call it under the collection's lock. Frees whatever waited for the job."""
    store.jobs.end(tx, job.id, status, as_properties({"error": None, **changes}))
    announce_job(tx, job, status)
    if isinstance(job, Run):
        free_collection(deps, tx, job)
    others = store.jobs.unfinished(tx, job.collection)
    for child in (other for other in others if other.parent == job.id):
        store.jobs.end(tx, child.id, JobStatus.CANCELLED, {})
    if job.parent and not any(other.parent == job.parent for other in others):
        store.jobs.wake(tx, job.parent)
        send_after_commit(deps, tx, job.parent, job.queue)


def announce_job(tx: Tx, job: Job, status: JobStatus) -> None:
    """Put its end, or its wait for approval, in the change feed. The parts of other work stay out."""
    if not (job.parent or isinstance(job, Photos)):
        tx.before_commit(lambda: store.jobs.announce_job(tx, job.collection, job.id, status))


def free_collection(deps: Deps, tx: Tx, run: Run) -> None:
    """The run has stopped, so the next one can start."""
    store.jobs.release_collection(tx, run.collection, run.id)
    if queued := [job for job in unfinished(tx, run.collection, Run) if job.status is JobStatus.QUEUED]:
        send_after_commit(deps, tx, queued[0].id, WORK)
