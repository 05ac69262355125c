"""Creates the nodes of faces whose vectors are committed, in batches that roll forward after a crash."""

import time
from collections.abc import Sequence

from facegraph import store
from facegraph.errors import Unavailable
from facegraph.progress import Progress, silent
from facegraph.services.core import Deps, announce, read_collection
from facegraph.services.jobs import advance, claim_job, claimed, end_job, execute, refuse_to_wait_for, unfinished
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.faces import Batch
from facegraph.store.jobs import Import, Job, JobStatus

_POLL_SECONDS = 0.25


def write_batches(deps: Deps, tx: Tx, collection: Collection, batches: Sequence[Batch]) -> None:
    name = collection.name
    for batch in batches:
        if batch["properties"]:
            store.faces.create_described_faces(tx, name, batch["first_row"], batch["ids"], batch["properties"])
        else:
            store.faces.create_faces(tx, name, batch["first_row"], batch["ids"])
        if batch["appearances"]:
            store.faces.create_appearances(tx, name, batch["appearances"])
    if batches[0]["live"]:
        store.membership.mark_waiting(tx, name, list(_rows(batches)))
        deps.settle_after_commit(tx, name)
    count_added(tx, collection, batches)


def count_added(tx: Tx, collection: Collection, batches: Sequence[Batch]) -> None:
    rows = _rows(batches)
    update_collection(tx, collection, faces=collection.faces + len(rows), changed=collection.seq)
    announce(tx, collection, "added", rows=rows)


def _rows(batches: Sequence[Batch]) -> range:
    return range(batches[0]["first_row"], batches[-1]["first_row"] + len(batches[-1]["ids"]))


def end_step(deps: Deps, tx: Tx, claim: Import, step: int, steps: int) -> None:
    advance(tx, claim, step + 1, stage="create nodes", done=step + 1, total=steps)
    # In the last batch's transaction, so that a run that sees the change also sees the import.
    if step + 1 == steps:
        end_job(deps, tx, claim, JobStatus.SUCCEEDED, result={"added": claim.end_row - claim.first_row})


def create_nodes(deps: Deps, claim: Import, progress: Progress = silent) -> None:
    folder, staged = deps.folder(read_collection(deps, claim.collection)), claim.staged
    steps = folder.step_count(staged)
    for step in range(claim.step, steps):
        progress("create nodes", step, steps)
        deps.require_space()
        batch = folder.document(staged, step)
        with claimed(deps, claim) as (tx, collection):
            write_batches(deps, tx, collection, [batch])
            end_step(deps, tx, claim, step, steps)


def carry_out(deps: Deps, claim: Job, progress: Progress) -> None:
    """In the caller's process, so that an import does not wait for a run. If that process dies, a worker goes on."""
    try:
        execute(deps, claim, progress=progress)
    except Unavailable as error:
        raise Unavailable(f"{error} The faces are saved, and a worker will finish {claim.id}.") from error
    finish_earlier(deps, claim.collection, progress, only=claim.id)


def finish_earlier(deps: Deps, name: str, progress: Progress, only: str | None = None) -> None:
    """Return once the collection's imports are done, taking over any that was dropped."""
    while True:
        with deps.graph.read() as tx:
            waiting = [job for job in unfinished(tx, name, Import) if only in (None, job.id)]
        if not waiting:
            return
        if claim := claim_job(deps, waiting[0].id):
            execute(deps, claim, progress=progress)
        else:
            refuse_to_wait_for(waiting[0])
            progress("create nodes", waiting[0].done or 0, waiting[0].total or 0)
            time.sleep(_POLL_SECONDS)
