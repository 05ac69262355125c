"""Queued work as its worker sees it: taken by compare-and-set, and held under a lease."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from facegraph import store
from facegraph.broker import WORK
from facegraph.services.core import Deps, upkeep
from facegraph.services.jobs.queueing import end_job, lock_job, unfinished
from facegraph.store import Collection, Tx
from facegraph.store.jobs import Job, JobStatus, Run
from facegraph.store.queries import as_properties

MAX_TRIES = 5
_REPORT_SECONDS = 0.5
_SECONDS_AFTER_CRASHES = 600
_CRASHED = "Its worker stopped or hung each time. Check the worker's log and the free memory."


class Superseded(Exception):
    """The job is no longer this attempt's: it has ended, or another worker has it."""


class Cancelled(Exception):
    """Someone asked for the job to stop."""


class Postponed(Exception):
    """The job cannot go on just now. It is sent again, and this does not count as a try."""


def claim_job(deps: Deps, job_id: str) -> Job | None:
    """The job as it was claimed, or None if it is not there for the taking, which makes a repeated message harmless."""
    with deps.graph.write() as tx:
        job = store.jobs.find(tx, job_id)
        return claim_within(deps, tx, job) if job and job.status.under_way else None


def claim_within(deps: Deps, tx: Tx, job: Job) -> Job | None:
    job = lock_job(tx, job)
    queued = job.status is JobStatus.QUEUED
    if not (queued or (job.status is JobStatus.RUNNING and job.lapsed)):
        return None
    if queued and isinstance(job, Run) and not _next_in_line(tx, job):
        return None
    if job.cancel and not job.committed:
        end_job(deps, tx, job, JobStatus.CANCELLED)
    elif job.tries >= MAX_TRIES and not job.committed:
        end_job(deps, tx, job, JobStatus.FAILED, error=f"Gave up after {MAX_TRIES} tries. {job.error or _CRASHED}")
    elif job.tries >= MAX_TRIES and not job.paused:
        set_aside(tx, job.id, _CRASHED, _SECONDS_AFTER_CRASHES)
    else:
        return seize(deps, tx, job.id)
    return None


def seize(deps: Deps, tx: Tx, job_id: str) -> Job:
    """Take a job under its collection's lock, whoever has it. Their next write fails."""
    return store.jobs.claim(tx, job_id, deps.settings.lease_seconds)


def set_aside(tx: Tx, job_id: str, reason: str, seconds: float) -> None:
    """A job that has begun to write cannot be given up. It is tried seldom, and where no live face waits for it."""
    store.jobs.pause(tx, job_id, seconds, {"error": reason, "set_aside": True, "queue": WORK})


def advance(tx: Tx, claim: Job, step: int, **changes: object) -> None:
    """Record how far a job has written. Progress forgives its earlier failures."""
    store.jobs.update(tx, claim.id, step=step, tries=1, set_aside=None, error=None, **changes)


def _next_in_line(tx: Tx, run: Run) -> bool:
    runs = [job for job in unfinished(tx, run.collection, Run) if job.status.under_way]
    return min(runs, key=lambda job: job.status is not JobStatus.RUNNING).id == run.id


@contextmanager
def claimed(deps: Deps, claim: Job) -> Iterator[tuple[Tx, Collection]]:
    """A write under the collection's lock, which only the job's latest attempt can make."""
    with upkeep(deps, claim.collection) as (tx, collection):
        renew(deps, tx, claim)
        yield tx, collection


def renew(deps: Deps, tx: Tx, claim: Job, **changes: object) -> None:
    job = store.jobs.renew(tx, claim.id, claim.attempt, deps.settings.lease_seconds, as_properties(changes))
    if job is None:
        raise Superseded
    if job.cancel and not job.committed:
        raise Cancelled


class Reporter:
    """A job's `Progress`. It also times the stages, and raises if the job must stop."""

    def __init__(self, deps: Deps, claim: Job, check: Callable[[Tx], None] | None = None) -> None:
        self.deps, self.claim, self.check = deps, claim, check
        self.seconds: dict[str, float] = defaultdict(float, claim.timings)
        self.stage: str | None = None
        self.since = self.told = time.monotonic()

    def __call__(self, stage: str, done: int = 0, total: int = 1) -> None:
        now = time.monotonic()
        if stage == self.stage and now - self.told < _REPORT_SECONDS:
            return
        timings = self.timings()
        self.stage, self.told = stage, now
        with self.deps.graph.write() as tx:
            renew(self.deps, tx, self.claim, stage=stage, done=int(done), total=int(total), timings=timings)
            if self.check:
                self.check(tx)

    def timings(self) -> dict[str, float]:
        now = time.monotonic()
        if self.stage:
            self.seconds[self.stage] += now - self.since
        self.since = now
        return {stage: round(seconds, 3) for stage, seconds in self.seconds.items()}
