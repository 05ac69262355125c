"""Creates the nodes of faces whose vectors are committed, in batches that roll forward after a crash."""

import time
from collections.abc import Sequence
from typing import Any

from facegraph.broker import QUICK, SETTLE
from facegraph.errors import Unavailable
from facegraph.progress import Progress, silent
from facegraph.services.claims import Claim, advance, claim_job, claimed
from facegraph.services.collections import read_collection
from facegraph.services.consistency import update_collection
from facegraph.services.deps import Deps
from facegraph.services.events import announce
from facegraph.services.execution import execute
from facegraph.services.jobs import end_job, refuse_to_wait_for
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

_POLL_SECONDS = 0.25


def write_batches(deps: Deps, tx: Tx, collection: Collection, batches: Sequence[dict[str, Any]]) -> None:
    name = collection.name
    rows = range(batches[0]["first_row"], batches[-1]["first_row"] + len(batches[-1]["ids"]))
    for batch in batches:
        query = "create_described_faces" if batch["properties"] else "create_faces"
        tx.run(query, collection=name, first_row=batch["first_row"], ids=batch["ids"], properties=batch["properties"])
        if batch["appearances"]:
            tx.run("create_appearances", collection=name, appearances=batch["appearances"])
    if batches[0]["live"]:
        tx.run("mark_waiting", collection=name, rows=list(rows))
        tx.after_commit(lambda: deps.broker.send(SETTLE, name, QUICK))
    update_collection(tx, collection, faces=collection.faces + len(rows), changed=collection.seq)
    announce(tx, collection, "added", rows=rows)


def create_nodes(deps: Deps, claim: Claim, progress: Progress = silent) -> None:
    folder, staged = deps.folder(read_collection(deps, claim.collection)), claim.job["staged"]
    steps = folder.step_count(staged)
    for step in range(claim.job["step"], steps):
        progress("create nodes", step, steps)
        deps.require_space()
        batch = folder.document(staged, step)
        with claimed(deps, claim) as (tx, collection):
            write_batches(deps, tx, collection, [batch])
            advance(tx, claim, step + 1, stage="create nodes", done=step + 1, total=steps)
            # In the last batch's transaction, so that a run that sees the change also sees the import.
            if step + 1 == steps:
                added = claim.job["end_row"] - claim.job["first_row"]
                end_job(deps, tx, claim.job, "succeeded", result={"added": added})


def carry_out(deps: Deps, claim: Claim, progress: Progress) -> None:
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
            jobs = tx.column("unfinished_jobs", collection=name)
        waiting = [job for job in jobs if job["kind"] == "import" and only in (None, job["id"])]
        if not waiting:
            return
        if claim := claim_job(deps, waiting[0]["id"]):
            execute(deps, claim, progress=progress)
        else:
            refuse_to_wait_for(waiting[0])
            progress("create nodes", waiting[0].get("done", 0), waiting[0].get("total", 0))
            time.sleep(_POLL_SECONDS)
