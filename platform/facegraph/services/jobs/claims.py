"""Queued work as its worker sees it: taken by compare-and-set, and held under a lease."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from facegraph.broker import WORK
from facegraph.services.consistency import locked
from facegraph.services.deps import Deps
from facegraph.services.jobs import end_job, lock_job, update_job
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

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


@dataclass(frozen=True)
class Claim:
    id: str
    attempt: int
    collection: str
    params: dict[str, Any]
    job: Mapping[str, Any]  # the node's properties when it was claimed


def claim_job(deps: Deps, job_id: str) -> Claim | None:
    """None if the job is not there for the taking, which makes a repeated message harmless."""
    with deps.graph.write() as tx:
        job = tx.value("job", id=job_id)
        return claim_within(deps, tx, job) if job and job["status"] in ("queued", "running") else None


def claim_within(deps: Deps, tx: Tx, job: Mapping[str, Any]) -> Claim | None:
    job = lock_job(tx, job)
    if not (job["status"] == "queued" or (job["status"] == "running" and job["lapsed"])):
        return None
    if job["kind"] == "run" and job["status"] == "queued" and not _next_in_line(tx, job):
        return None
    if not job.get("committed"):
        if job.get("cancel"):
            end_job(deps, tx, job, "cancelled")
            return None
        if job["tries"] >= MAX_TRIES:
            end_job(deps, tx, job, "failed", error=f"Gave up after {MAX_TRIES} tries. {job.get('error') or _CRASHED}")
            return None
    elif job["tries"] >= MAX_TRIES and not job.get("paused"):
        set_aside(tx, job["id"], _CRASHED, _SECONDS_AFTER_CRASHES)
        return None
    return seize(deps, tx, job["id"])


def seize(deps: Deps, tx: Tx, job_id: str) -> Claim:
    """Take a job under its collection's lock, whoever has it. Their next write fails."""
    job = tx.value("claim_job", id=job_id, seconds=deps.settings.lease_seconds)
    return Claim(job["id"], job["attempt"], job["collection"], json.loads(job["params"]), job)


def set_aside(tx: Tx, job_id: str, reason: str, seconds: float) -> None:
    """A job that has begun to write cannot be given up. It is tried seldom, and where no live face waits for it."""
    tx.run("pause_job", id=job_id, seconds=seconds, changes={"error": reason, "set_aside": True, "queue": WORK})


def advance(tx: Tx, claim: Claim, step: int, **changes: Any) -> None:
    """Record how far a job has written. Progress forgives its earlier failures."""
    update_job(tx, claim.id, step=step, tries=1, set_aside=None, error=None, **changes)


def _next_in_line(tx: Tx, run: Mapping[str, Any]) -> bool:
    runs = [job for job in tx.column("unfinished_jobs", collection=run["collection"]) if job["kind"] == "run"]
    first = min(runs, key=lambda job: (job["status"] != "running", job["status"] != "queued"))
    return bool(first["id"] == run["id"])


@contextmanager
def claimed(deps: Deps, claim: Claim) -> Iterator[tuple[Tx, Collection]]:
    """A write under the collection's lock, which only the job's latest attempt can make."""
    with locked(deps, claim.collection) as (tx, collection):
        renew(deps, tx, claim)
        yield tx, collection


def renew(deps: Deps, tx: Tx, claim: Claim, **changes: Any) -> dict[str, Any]:
    """Extend the lease, and give the job's present properties."""
    job = tx.value(
        "renew_job", id=claim.id, attempt=claim.attempt, seconds=deps.settings.lease_seconds, changes=changes
    )
    if job is None:
        raise Superseded
    if job.get("cancel") and not job.get("committed"):
        raise Cancelled
    return job


class Reporter:
    """A job's `Progress`. It also times the stages, and raises if the job must stop."""

    def __init__(self, deps: Deps, claim: Claim, check: Callable[[Tx], None] | None = None) -> None:
        self.deps, self.claim, self.check = deps, claim, check
        self.seconds: dict[str, float] = defaultdict(float, json.loads(claim.job.get("timings", "{}")))
        self.stage: str | None = None
        self.since = self.told = time.monotonic()

    def __call__(self, stage: str, done: int = 0, total: int = 1) -> None:
        now = time.monotonic()
        if stage == self.stage and now - self.told < _REPORT_SECONDS:
            return
        timings = json.dumps(self.timings())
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
