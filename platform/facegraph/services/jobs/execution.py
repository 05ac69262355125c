"""Carries out a claimed job, and records how it ended."""

import time
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name

import structlog

from facegraph import store
from facegraph.errors import FacegraphError, Unavailable
from facegraph.services.core import Deps
from facegraph.services.jobs.claims import MAX_TRIES, Cancelled, Postponed, Superseded, set_aside
from facegraph.services.jobs.queueing import end_job, lock_job
from facegraph.store import Tx
from facegraph.store.jobs import Job, JobStatus, Run
from facegraph.values import Document

_SECONDS_ASIDE = 60
_RESTS_A_TRY = 20  # so a job that is set aside takes at most a twentieth of a worker's time


def execute(deps: Deps, claim: Job, **options: object) -> Document | None:
    """Raises whatever made the job fail, after recording it.

    Its handler takes the deps, the claim and the `options`. It gives the job's result, or None if it has itself ended
    the job or handed it on.
    """
    handler: Callable[..., Document | None] = resolve_name(claim.handler)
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
            if job := _still_held(tx, claim):
                end_job(deps, tx, job, JobStatus.SUCCEEDED, result=result)
    return result


def execute_and_log(deps: Deps, claim: Job) -> None:
    log = structlog.get_logger()
    ids = {"job_id": claim.id, "run_id": claim.id if isinstance(claim, Run) else claim.parent}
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


def _still_held(tx: Tx, claim: Job) -> Job | None:
    """The job, locked, unless it has ended or another attempt has it."""
    job = lock_job(tx, claim)
    return job if job.status is JobStatus.RUNNING and job.attempt == claim.attempt else None


def _record_failure(deps: Deps, claim: Job, error: BaseException, seconds: float) -> None:
    reason = cause_of(error)
    with deps.graph.write() as tx:
        if not (job := _still_held(tx, claim)):
            return
        if isinstance(error, Cancelled):
            end_job(deps, tx, job, JobStatus.CANCELLED)
        elif isinstance(error, Postponed) or not isinstance(error, Exception):
            store.jobs.pause(tx, claim.id, 0, {"tries": job.tries - 1})
        elif job.committed and job.tries >= MAX_TRIES:
            set_aside(tx, claim.id, reason, max(_SECONDS_ASIDE, _RESTS_A_TRY * seconds))
        elif job.committed or isinstance(error, Unavailable):
            store.jobs.pause(tx, claim.id, job.tries**2, {"error": reason})
        else:
            end_job(deps, tx, job, JobStatus.FAILED, error=reason)
