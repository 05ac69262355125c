"""Asks for runs, approves them and reads how they went."""

from dataclasses import replace

from facegraph import store
from facegraph.broker import WORK
from facegraph.errors import Conflict, NotFound
from facegraph.services.core import (
    DEFAULT_LIMIT,
    NEWEST,
    OPTIONS,
    Cursors,
    Deps,
    Page,
    audit,
    get_collection,
    locked,
    options_after,
    storable,
)
from facegraph.services.jobs import create_job, describe_job, send_after_commit, unfinished
from facegraph.services.runs.choices import stated
from facegraph.store import Collection, Tx
from facegraph.store.jobs import JobStatus, Run, RunParams
from facegraph.values import Document

_COUNTS = {"faces", "identities", "placed", "moved", "created", "merged", "dissolved", "split"}
_FACTS = ("method", "threshold", "k", "recall", "calibration", "schedule", "reason", "approved_by", "seq", "number")


def describe_run(run: Run) -> Document:
    return describe_job(run) | {
        **run.pick(*_FACTS),
        "settings": run.params.options["settings"],
        "faiss_index": run.params.options.get("faiss_index"),
        "dry_run": run.params.dry_run,
        "full": run.params.full,
        "incremental": run.incremental,
        "published_at": run.published_at,
        "rollback_to": run.params.rollback_to,
        "counts": run.model_dump(include=_COUNTS, exclude_none=True),
        "timings": run.timings | ({} if run.shard_seconds is None else {"shards": run.shard_seconds}),
        "estimate": run.estimate,
        "warnings": run.warnings,
    }


def request_run(
    deps: Deps,
    name: str,
    changes: Document,
    *,
    actor: str,
    dry_run: bool = False,
    rollback_to: str | None = None,
    full: bool = False,
    automatic: bool = False,
) -> Document:
    """Options left out stay as the collection has them, or with `automatic` go back to their defaults.

    They become its own once the run publishes. Without `full`, it may cluster only what has changed since the last run.
    """
    deps.require_space()
    changes = stated(changes, automatic)
    with locked(deps, name) as (tx, collection):
        run = queue_run(deps, tx, collection, changes, actor=actor, dry_run=dry_run, rollback_to=rollback_to, full=full)
    return describe_run(run)


def queue_run(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    changes: Document,
    *,
    actor: str,
    schedule: str | None = None,
    dry_run: bool = False,
    rollback_to: str | None = None,
    full: bool = False,
) -> Run:
    """Call it under the collection's lock. Gives the last run asked for instead, if that will do the same."""
    if rollback_to:
        published_at(tx, collection, rollback_to)
        changes = find_run(tx, collection, rollback_to).params.options
    changes = {key: value for key, value in changes.items() if value is not None}
    chosen = options_after(collection, changes)
    params = RunParams({name: getattr(chosen, name) for name in OPTIONS}, bool(changes), dry_run, rollback_to, full)

    runs = unfinished(tx, collection.name, Run)
    if runs and _will_do(runs[-1], collection, params, schedule):
        return runs[-1]
    run_id = create_job(
        deps, tx, collection, Run, params, actor=actor, schedule=schedule, dry_run=dry_run, **params.options
    )
    audit(deps, tx, actor, "run.request", collection.name, run=run_id, **vars(params))
    return store.runs.label_run(tx, run_id)


def _will_do(run: Run, collection: Collection, params: RunParams, schedule: str | None) -> bool:
    if run.cancel or replace(run.params, chosen=params.chosen) != params:
        return False
    if run.schedule and not schedule:
        return False  # it might stop for approval, which a person's run does not need
    return run.snapshot is None or run.snapshot.changed == collection.changed


def approve_run(deps: Deps, name: str, run_id: str, *, actor: str) -> Document:
    with locked(deps, name) as (tx, collection):
        if (status := find_run(tx, collection, run_id).status) is not JobStatus.AWAITING_APPROVAL:
            raise Conflict(f"{run_id} is {status}, and does not wait for approval.")
        store.jobs.update(tx, run_id, status=JobStatus.QUEUED, approved_by=actor)
        send_after_commit(deps, tx, run_id, WORK)
        audit(deps, tx, actor, "run.approve", name, run=run_id)
        return describe_run(find_run(tx, collection, run_id))


def get_run(deps: Deps, name: str, run_id: str) -> Document:
    with deps.graph.read() as tx:
        return describe_run(find_run(tx, get_collection(tx, name), run_id))


def list_runs(deps: Deps, name: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None) -> Page:
    """Newest first."""
    cursors = Cursors(deps, "runs", name)
    with deps.graph.read() as tx:
        get_collection(tx, name)
        found = store.runs.runs_before(tx, name, cursors.read(cursor, NEWEST), limit + 1)
    return cursors.page([describe_run(run) for run in found], limit, lambda run: run["number"])


def faces_await_a_run(deps: Deps, name: str) -> bool:
    """Whether some were imported since the last run."""
    with deps.graph.read() as tx:
        return bool(store.runs.any_unclustered(tx, name, get_collection(tx, name).clustered_rows))


def published_at(tx: Tx, collection: Collection, run_id: str) -> int:
    """The collection's seq when the run had published."""
    if (seq := find_run(tx, collection, run_id).seq) is None:
        raise Conflict(f"{run_id} has published nothing. Name a run that succeeded, and was not a dry run.")
    return seq


def find_run(tx: Tx, collection: Collection, run_id: str) -> Run:
    run = store.jobs.find(tx, run_id) if storable(run_id) else None
    if not isinstance(run, Run) or run.collection != collection.name:
        raise NotFound(f"The collection {collection.name!r} has no run {run_id!r}. Old runs are pruned.")
    return run
