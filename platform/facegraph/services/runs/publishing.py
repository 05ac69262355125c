"""Writes a run's journal into the graph. Once begun it only rolls forward, from the last step that committed."""

from facegraph import store
from facegraph.clustering.calibration import Calibration
from facegraph.services.core import Deps, announce, audit, read_collection
from facegraph.services.jobs import Reporter, advance, claimed, end_job
from facegraph.services.membership import apply_steps, mark_stale, settle_losses
from facegraph.services.runs.attempt import require_current
from facegraph.services.runs.edge_writer import EdgeWriter
from facegraph.services.runs.planning import Journal
from facegraph.services.runs.requests import find_run
from facegraph.store import Collection, Phase, Tx
from facegraph.store.core import set_phase, update_collection
from facegraph.store.jobs import JobStatus, Run, Snapshot
from facegraph.values import Document


def begin_publishing(
    deps: Deps, claim: Run, snapshot: Snapshot, journal: Journal, facts: Document, calibration: Calibration
) -> None:
    folder = deps.folder(read_collection(deps, claim.collection))
    bundles = {what: snapshot.bundle(f"{what}{claim.attempt}") for what in ("journal", "review")}
    folder.save(bundles["journal"], journal.arrays, journal.steps, unscored=journal.unscored)
    folder.save(bundles["review"], journal.review)
    index = snapshot.bundle("index")
    with claimed(deps, claim) as (tx, collection):
        require_current(snapshot, collection)
        set_phase(tx, collection, Phase.PUBLISHING, claim.id)
        update_collection(
            tx,
            collection,
            lists=snapshot.bundle("lists"),
            index=index if folder.bundle_path(index).exists() else None,
            review=bundles["review"],
            calibration=calibration.to_dict(),
            clustered=snapshot.changed,
            clustered_rows=snapshot.rows,
        )
        if claim.params.chosen and claim.params.options != collection.options:
            update_collection(tx, collection, **claim.params.options, version=collection.version + 1)
        store.runs.clear_stale(tx, collection.name)  # the journal has their scores and edges
        store.jobs.update(
            tx, claim.id, **facts, committed=True, journal=bundles["journal"], rows=snapshot.rows, result=None
        )
        audit(deps, tx, claim.by, "run.publish", collection.name, run=claim.id, moved=facts["moved"])


def publish(deps: Deps, claim: Run, report: Reporter) -> None:
    with claimed(deps, claim) as (tx, collection):
        job = find_run(tx, collection, claim.id)
    folder, journal = deps.folder(collection), str(job.journal)
    steps = folder.step_count(journal)
    publishing = collection.phase is Phase.PUBLISHING
    for number in range(job.step, steps):
        report("publish" if publishing else "write scores", number, steps)
        deps.require_space()
        step = folder.document(journal, number)
        with claimed(deps, claim) as (tx, collection):
            if step:
                apply_steps(tx, collection, [step], "run", claim.id)
            else:
                _let_readers_in(deps, tx, collection, job)
                publishing = False
            advance(tx, claim, number + 1)

    writer = EdgeWriter(folder.load(journal) or {})
    for number in range(max(job.step - steps, 0), writer.batches):
        report("write edges", number, writer.batches)
        deps.require_space()
        with claimed(deps, claim) as (tx, collection):
            writer.write(tx, collection, number)
            advance(tx, claim, steps + number + 1)

    with claimed(deps, claim) as (tx, collection):
        mark_stale(deps, tx, collection, folder.document(journal, "unscored"))
        end_job(deps, tx, job, JobStatus.SUCCEEDED, timings=report.timings(), edges_rewritten_for=len(writer.faces))


def _let_readers_in(deps: Deps, tx: Tx, collection: Collection, job: Run) -> None:
    name = collection.name
    if job.snapshot and collection.erasures != job.snapshot.erasures:
        shrunk = store.runs.missized_identities(tx, name)
        announce(tx, collection, "erased", identities=sorted({*shrunk, *settle_losses(deps, tx, collection, shrunk)}))
    counters = {"epoch": collection.epoch + 1, "identities": store.runs.count_identities(tx, name)}
    set_phase(tx, collection, Phase.FINISHING, job.id)
    update_collection(tx, collection, last_run=job.id, **counters)
    store.jobs.update(tx, job.id, seq=collection.seq)
    for other in store.jobs.unfinished(tx, name):
        if other.status is JobStatus.AWAITING_APPROVAL:
            store.jobs.end(tx, other.id, JobStatus.CANCELLED, {"error": f"{job.id} published first."})
    deps.settle_after_commit(tx, name)
