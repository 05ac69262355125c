"""Asks for runs, approves them and reads how they went."""

import json
from collections.abc import Mapping
from typing import Any

from facegraph.broker import WORK
from facegraph.errors import Conflict, NotFound
from facegraph.services.collections import OPTIONS, options_after
from facegraph.services.consistency import get_collection, locked, storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit
from facegraph.services.jobs import create_job, describe_job, send_after_commit, update_job
from facegraph.services.paging import DEFAULT_LIMIT, NEWEST, Cursors, Page
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

COUNTS = ("faces", "identities", "placed", "moved", "created", "merged", "dissolved", "split")
_FACTS = ("method", "threshold", "k", "recall", "calibration", "schedule", "reason", "approved_by", "seq", "number")


def describe_run(run: Mapping[str, Any]) -> dict[str, Any]:
    params = json.loads(run["params"])
    timings = json.loads(run.get("timings", "{}")) | (
        {"shards": run["shard_seconds"]} if "shard_seconds" in run else {}
    )
    return describe_job(run) | {
        **{name: run.get(name) for name in _FACTS},
        "settings": params["options"]["settings"],
        "dry_run": params["dry_run"],
        "rollback_to": params["rollback_to"],
        "counts": {name: run[name] for name in COUNTS if name in run},
        "timings": timings,
        "warnings": run.get("warnings", []),
    }


def request_run(
    deps: Deps,
    name: str,
    changes: Mapping[str, Any],
    *,
    actor: str,
    dry_run: bool = False,
    rollback_to: str | None = None,
) -> dict[str, Any]:
    """Options left out stay as the collection has them. Those given become its own once the run publishes."""
    deps.require_space()
    with locked(deps, name) as (tx, collection):
        return queue_run(deps, tx, collection, changes, actor=actor, dry_run=dry_run, rollback_to=rollback_to)


def queue_run(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    changes: Mapping[str, Any],
    *,
    actor: str,
    schedule: str | None = None,
    dry_run: bool = False,
    rollback_to: str | None = None,
) -> dict[str, Any]:
    """Call it under the collection's lock. Gives the last run asked for instead, if that will do the same."""
    if rollback_to:
        changes = json.loads(published_run(tx, collection, rollback_to)["params"])["options"]
    changes = {key: value for key, value in changes.items() if value is not None}
    chosen = options_after(collection, changes)
    options = {name: getattr(chosen, name) for name in OPTIONS}
    params = {"options": options, "chosen": bool(changes), "dry_run": dry_run, "rollback_to": rollback_to}

    runs = [job for job in tx.column("unfinished_jobs", collection=collection.name) if job["kind"] == "run"]
    if runs and _will_do(runs[-1], collection, params, schedule):
        return describe_run(runs[-1])
    shown = {**options, "schedule": schedule, "dry_run": dry_run}
    run_id = create_job(deps, tx, collection, "run", params, actor=actor, **shown)
    audit(deps, tx, actor, "run.request", collection.name, run=run_id, **params)
    return describe_run(tx.value("label_run", id=run_id))


def _will_do(run: Mapping[str, Any], collection: Collection, params: Mapping[str, Any], schedule: str | None) -> bool:
    asked = json.loads(run["params"])
    if run.get("cancel") or any(asked[key] != params[key] for key in ("options", "dry_run", "rollback_to")):
        return False
    if run.get("schedule") and not schedule:
        return False  # it might stop for approval, which a person's run does not need
    return "snapshot" not in run or json.loads(run["snapshot"])["changed"] == collection.changed


def approve_run(deps: Deps, name: str, run_id: str, *, actor: str) -> dict[str, Any]:
    with locked(deps, name) as (tx, collection):
        run = _run(tx, collection, run_id)
        if run["status"] != "awaiting_approval":
            raise Conflict(f"{run_id} is {run['status']}, and does not wait for approval.")
        update_job(tx, run_id, status="queued", approved_by=actor)
        send_after_commit(deps, tx, run_id, WORK)
        audit(deps, tx, actor, "run.approve", name, run=run_id)
        return describe_run(_run(tx, collection, run_id))


def get_run(deps: Deps, name: str, run_id: str) -> dict[str, Any]:
    with deps.graph.read() as tx:
        return describe_run(_run(tx, get_collection(tx, name), run_id))


def list_runs(deps: Deps, name: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None) -> Page:
    """Newest first."""
    cursors = Cursors(deps, "runs", name)
    with deps.graph.read() as tx:
        get_collection(tx, name)
        found = tx.column("runs_before", collection=name, before=cursors.read(cursor, NEWEST), limit=limit + 1)
    return cursors.page([describe_run(run) for run in found], limit, lambda run: run["number"])


def faces_await_a_run(deps: Deps, name: str) -> bool:
    """Whether some were imported since the last run."""
    with deps.graph.read() as tx:
        return bool(tx.value("any_unclustered", collection=name, first=get_collection(tx, name).clustered_rows))


def published_run(tx: Tx, collection: Collection, run_id: str) -> dict[str, Any]:
    run = _run(tx, collection, run_id)
    if "seq" not in run:
        raise Conflict(f"{run_id} has published nothing. Name a run that succeeded, and was not a dry run.")
    return run


def _run(tx: Tx, collection: Collection, run_id: str) -> dict[str, Any]:
    run = storable(run_id) and tx.value("job", id=run_id)
    if not run or (run["kind"], run["collection"]) != ("run", collection.name):
        raise NotFound(f"The collection {collection.name!r} has no run {run_id!r}. Old runs are pruned.")
    return run
