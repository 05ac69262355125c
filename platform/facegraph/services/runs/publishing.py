"""Writes a run's plan into the graph: membership, then scores, then edges.

Once begun it only rolls forward, from the last transaction that committed. The job's `step` counts them.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import cast

import numpy as np

from facegraph import store
from facegraph.clustering.calibration import Calibration
from facegraph.parts import Made
from facegraph.services.core import Deps, audit
from facegraph.services.jobs import Postponed, Reporter, advance, announce_job, claimed, end_job, unfinished
from facegraph.services.membership import apply_steps, mark_stale
from facegraph.services.runs.attempt import require_current
from facegraph.services.runs.edge_writer import EdgeWriter, edge_batches
from facegraph.services.runs.moving import Mover, Touched
from facegraph.services.runs.planning import Draft
from facegraph.services.runs.requests import find_run
from facegraph.services.runs.score_writer import score_writes
from facegraph.services.runs.scoring import scores_of
from facegraph.services.runs.survey import decoded
from facegraph.services.runs.switching import Write, finish_switch, settle_erasures
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.services.scores import Scored
from facegraph.store import Collection, Phase, Tx
from facegraph.store.core import set_phase, update_collection
from facegraph.store.jobs import Erasure, Job, JobStatus, Run, Snapshot
from facegraph.values import Document

_PAUSE_SECONDS = 0.1
_LOOKS_BEFORE_POSTPONING = 100


def begin_publishing(draft: Draft, claim: Run, facts: Document, calibration: Calibration) -> None:
    shop = draft.shop
    with claimed(shop.deps, claim) as (tx, collection):
        require_current(shop.snapshot, collection)
        if not Touched(draft).catch_up(tx, collection):
            store.runs.clear_stale(tx, collection.name)  # the run has their scores and edges
        stored_k = shop[draft.basis.bundle("score")].documents["stored_k"]
        commit_run(shop, tx, collection, facts, calibration, draft.basis.bundle("review"), stored_k)


def commit_run(
    shop: RunWorkshop,
    tx: Tx,
    collection: Collection,
    facts: Document,
    calibration: Calibration,
    review: str,
    stored_k: int,
) -> None:
    """Make the run's files and options the collection's own. `review` names a bundle."""
    claim, snapshot = cast(Run, shop.claim), shop.snapshot
    set_phase(tx, collection, Phase.PUBLISHING, claim.id)
    update_collection(
        tx,
        collection,
        lists=shop.path_of("lists"),
        index=None if shop.find("index") is None else shop.path_of("index"),
        review=shop.path_of(review),
        calibration=calibration.to_dict(),
        clustered=snapshot.changed,
        clustered_rows=snapshot.rows,
        scored_k=stored_k,
    )
    if claim.params.chosen and claim.params.options != collection.options:
        update_collection(tx, collection, **claim.params.options, version=collection.version + 1)
    store.jobs.update(tx, claim.id, **facts, committed=True, rows=snapshot.rows, result=None)
    audit(shop.deps, tx, claim.by, "run.publish", collection.name, run=claim.id, moved=facts["moved"])


def publish(deps: Deps, claim: Run, report: Reporter) -> None:
    with claimed(deps, claim) as (tx, collection):
        job = find_run(tx, collection, claim.id)
    shop = RunWorkshop(deps, claim, collection, cast(Snapshot, job.snapshot), report)
    if job.basis:
        draft = Draft(shop, job.basis)
        scored = scores_of(draft)
        done = _move(draft, scored, job)
        done = _write(shop, job, "write scores", done, score_writes(draft, scored))
        edges, later = list[Made](scored.parts), np.delete(draft.identity, shop.rows)
        unscored = [id_ for id_ in decoded(draft.ids, np.unique(later)) if id_]  # with a face that the method never saw
    else:
        done, edges, unscored = _follow_journal(shop, job)
    writer = EdgeWriter()
    _write(shop, job, "write edges", done, (partial(writer.write, one) for part in edges for one in edge_batches(part)))

    with claimed(deps, claim) as (tx, collection):
        mark_stale(deps, tx, collection, unscored)
        rewritten = sum(len(part["faces"]) for part in edges)
        end_job(deps, tx, job, JobStatus.SUCCEEDED, timings=report.timings(), edges_rewritten_for=rewritten)


def _move(draft: Draft, scored: Scored, job: Run) -> int:
    """Gives the step that comes after those of membership."""
    shop, deps, count = draft.shop, draft.shop.deps, draft.batches
    mover, switching = Mover(draft, scored), job.step > 0
    for number in range(job.step, count + 1):
        report = partial(shop.report, "publish", number, count)
        report()
        if switching:
            finish_switch(shop, report)
        deps.require_space()
        batch = draft.batch(number) if number < count else None
        with _between_erasures(deps, shop.claim) as (tx, collection):
            if batch:
                switching = mover.write(tx, collection, batch)
            else:
                declare_published(shop, tx, collection)
            advance(tx, shop.claim, number + 1)
    return count + 1


@contextmanager
def _between_erasures(deps: Deps, claim: Job) -> Iterator[tuple[Tx, Collection]]:
    """An erasure goes first, or a face could move into an identity that is half erased."""
    for _ in range(_LOOKS_BEFORE_POSTPONING):
        with claimed(deps, claim) as (tx, collection):
            if not unfinished(tx, collection.name, Erasure):
                yield tx, collection
                return
        time.sleep(_PAUSE_SECONDS)
    raise Postponed


def _write(shop: RunWorkshop, job: Run, stage: str, first: int, writes: Iterable[Write]) -> int:
    """Number the transactions from `first`, and make those that the job has not. Gives the next number."""
    listed = list(writes)
    for number in range(max(job.step - first, 0), len(listed)):
        shop.report(stage, number, len(listed))
        shop.deps.require_space()
        with claimed(shop.deps, shop.claim) as (tx, collection):
            listed[number](tx, collection)
            advance(tx, shop.claim, first + number + 1)
    return first + len(listed)


def declare_published(shop: RunWorkshop, tx: Tx, collection: Collection) -> None:
    name, run = collection.name, shop.claim.id
    counters = {"epoch": collection.epoch + 1, "identities": store.runs.count_identities(tx, name)}
    set_phase(tx, collection, Phase.FINISHING, run)
    update_collection(tx, collection, last_run=run, publishing=None, **counters)
    store.jobs.update(tx, run, seq=collection.seq, published_at=datetime.now(UTC))
    for other in store.jobs.unfinished(tx, name):
        if other.status is JobStatus.AWAITING_APPROVAL:
            store.jobs.end(tx, other.id, JobStatus.CANCELLED, {"error": f"{run} published first."})
            announce_job(tx, other, JobStatus.CANCELLED)
    shop.deps.settle_after_commit(tx, name)


def _follow_journal(shop: RunWorkshop, job: Run) -> tuple[int, list[Made], list[str]]:
    """Go on with a run that began to publish in format 1, whose steps leave identities half written.

    Gives the next step, the edges, and the identities that it has no scores for.
    """
    folder, journal = shop.folder, str(job.journal)

    def write(number: int, tx: Tx, collection: Collection) -> None:
        if step := folder.document(journal, number):
            apply_steps(tx, collection, [step], "run", job.id)
            return
        if collection.erasures != shop.snapshot.erasures:
            settle_erasures(shop, tx, collection)
        declare_published(shop, tx, collection)

    done = _write(shop, job, "publish", 0, (partial(write, number) for number in range(folder.step_count(journal))))
    edges = folder.load(journal) or {}
    counts = np.diff(np.searchsorted(edges["source"], edges["faces"]), append=len(edges["source"]))
    # Its batches of edges were cut otherwise, so each attempt goes over them all, which is safe.
    return max(done, job.step), [{**edges, "counts": counts}], folder.document(journal, "unscored")
