"""Carries out a claimed job, and records how it ended."""

import time
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

import structlog

from facegraph.errors import FacegraphError, Unavailable
from facegraph.services.claims import MAX_TRIES, Cancelled, Claim, Postponed, Superseded, set_aside
from facegraph.services.deps import Deps
from facegraph.services.jobs import end_job, lock_job

Handler = Callable[..., dict[str, Any] | None]
"""Takes the deps and the claim. Gives the job's result, or None if it has itself ended the job or handed it on."""

# By name, so that a process loads only what its jobs need.
HANDLERS = {
    "import": "facegraph.services.imports:create_nodes",
    "media": "facegraph.services.media.uploads:analyse_upload",
    "erase": "facegraph.services.purging:purge",
    "run": "facegraph.services.run.execute:execute_run",
    "shard": "facegraph.services.run.lists:execute_shard",
}

_SECONDS_ASIDE = 60
_RESTS_A_TRY = 20  # so a job that is set aside takes at most a twentieth of a worker's time


def execute(deps: Deps, claim: Claim, **options: Any) -> dict[str, Any] | None:
    """Raises whatever made the job fail, after recording it. `options` go to its handler."""
    handler: Handler = resolve_name(HANDLERS[claim.job["kind"]])
    started = time.monotonic()
    try:
        result = handler(deps, claim, **options)
    except Superseded:
        return None
    except BaseException as error:
        # If Neo4j is down this fails too, and the lease runs out instead.
        with suppress(Unavailable):
            _record_failure(deps, claim, error, time.monotonic() - started)
        if isinstance(error, Cancelled | Postponed):
            return None
        raise
    if result is not None:
        with deps.graph.write() as tx:
            job = lock_job(tx, claim.job)
            if job["status"] == "running" and job["attempt"] == claim.attempt:
                end_job(deps, tx, job, "succeeded", result=result)
    return result


def execute_and_log(deps: Deps, claim: Claim) -> None:
    log = structlog.get_logger()
    ids = {"job_id": claim.id, "run_id": claim.id if claim.job["kind"] == "run" else claim.job.get("parent")}
    with structlog.contextvars.bound_contextvars(**ids, collection=claim.collection, attempt=claim.attempt):
        log.info("job started")
        try:
            execute(deps, claim)
        except FacegraphError as error:
            log.warning("job stopped", error=str(error))
        except Exception:
            log.exception("job crashed")
        else:
            log.info("job done")


def cause_of(error: BaseException) -> str:
    return str(error) if isinstance(error, FacegraphError | OSError) else f"{error!r}. See the worker's log."


def _record_failure(deps: Deps, claim: Claim, error: BaseException, seconds: float) -> None:
    reason = cause_of(error)
    with deps.graph.write() as tx:
        job = lock_job(tx, claim.job)
        if job["status"] != "running" or job["attempt"] != claim.attempt:
            return
        if isinstance(error, Cancelled):
            end_job(deps, tx, job, "cancelled")
        elif isinstance(error, Postponed) or not isinstance(error, Exception):
            tx.run("pause_job", id=claim.id, seconds=0, changes={"tries": job["tries"] - 1})
        elif job.get("committed") and job["tries"] >= MAX_TRIES:
            set_aside(tx, claim.id, reason, max(_SECONDS_ASIDE, _RESTS_A_TRY * seconds))
        elif job.get("committed") or isinstance(error, Unavailable):
            tx.run("pause_job", id=claim.id, seconds=job["tries"] ** 2, changes={"error": reason})
        else:
            end_job(deps, tx, job, "failed", error=reason)
