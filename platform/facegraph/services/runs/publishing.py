"""Writes a run's journal into the graph. Once begun it only rolls forward, from the last step that committed."""

import json
from typing import Any

from facegraph.broker import QUICK, SETTLE
from facegraph.clustering.calibration import Calibration
from facegraph.services.claims import Claim, Reporter, advance, claimed, renew
from facegraph.services.collections import read_collection
from facegraph.services.consistency import update_collection
from facegraph.services.deps import Deps
from facegraph.services.events import announce, audit
from facegraph.services.jobs import end_job, update_job
from facegraph.services.membership import apply_steps
from facegraph.services.purging import settle_losses
from facegraph.services.rearranging import mark_stale
from facegraph.services.run.attempt import Snapshot
from facegraph.services.run.edge_writer import EdgeWriter
from facegraph.services.run.planning import Journal
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx


def begin_publishing(
    deps: Deps, claim: Claim, snapshot: Snapshot, journal: Journal, facts: dict[str, Any], calibration: Calibration
) -> None:
    folder = deps.folder(read_collection(deps, claim.collection))
    bundles = {what: snapshot.bundle(f"{what}{claim.attempt}") for what in ("journal", "review")}
    folder.save(bundles["journal"], journal.arrays, journal.steps, unscored=journal.unscored)
    folder.save(bundles["review"], journal.review)
    index = snapshot.bundle("index")
    with claimed(deps, claim) as (tx, collection):
        snapshot.check(collection)
        update_collection(
            tx,
            collection,
            publishing=claim.id,
            finishing=claim.id,
            lists=snapshot.bundle("lists"),
            index=index if folder.bundle_path(index).exists() else None,
            review=bundles["review"],
            calibration=calibration.to_dict(),
            clustered=snapshot.changed,
            clustered_rows=snapshot.rows,
        )
        if claim.params["chosen"] and claim.params["options"] != collection.options:
            update_collection(tx, collection, **claim.params["options"], version=collection.version + 1)
        tx.run("clear_stale", collection=collection.name)  # the journal has their scores and edges
        update_job(tx, claim.id, **facts, committed=True, journal=bundles["journal"], rows=snapshot.rows, result=None)
        audit(deps, tx, claim.job["by"], "run.publish", collection.name, run=claim.id, moved=facts["moved"])


def publish(deps: Deps, claim: Claim, report: Reporter) -> None:
    with claimed(deps, claim) as (tx, collection):
        job = renew(deps, tx, claim)
    folder, journal = deps.folder(collection), job["journal"]
    steps = folder.step_count(journal)
    flagged = collection.publishing == claim.id
    for number in range(job["step"], steps):
        report("publish" if flagged else "write scores", number, steps)
        deps.require_space()
        step = folder.document(journal, number)
        with claimed(deps, claim) as (tx, collection):
            if step:
                apply_steps(tx, collection, [step], "run", claim.id)
            else:
                _lower_flag(deps, tx, collection, job)
                flagged = False
            advance(tx, claim, number + 1)

    writer = EdgeWriter(folder.load(journal) or {})
    for number in range(max(job["step"] - steps, 0), writer.batches):
        report("write edges", number, writer.batches)
        deps.require_space()
        with claimed(deps, claim) as (tx, collection):
            writer.write(tx, collection, number)
            advance(tx, claim, steps + number + 1)

    with claimed(deps, claim) as (tx, collection):
        mark_stale(deps, tx, collection, folder.document(journal, "unscored"))
        end_job(deps, tx, job, "succeeded", timings=report.timings(), edges_rewritten_for=len(writer.faces))


def _lower_flag(deps: Deps, tx: Tx, collection: Collection, job: dict[str, Any]) -> None:
    name = collection.name
    if collection.erasures != json.loads(job["snapshot"])["erasures"]:
        shrunk = tx.value("missized_identities", collection=name)
        announce(tx, collection, "erased", identities=sorted({*shrunk, *settle_losses(deps, tx, collection, shrunk)}))
    counters = {"epoch": collection.epoch + 1, "identities": tx.value("count_identities", collection=name)}
    update_collection(tx, collection, publishing=None, holding=None, last_run=job["id"], **counters)
    update_job(tx, job["id"], seq=collection.seq)
    for other in tx.column("unfinished_jobs", collection=name):
        if other["status"] == "awaiting_approval":
            tx.run("end_job", id=other["id"], status="cancelled", changes={"error": f"{job['id']} published first."})
    tx.after_commit(lambda: deps.broker.send(SETTLE, name, QUICK))
