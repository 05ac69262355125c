"""Spreads files over the workers for photos, a job for each batch."""

import os
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from facegraph import store
from facegraph.errors import FacegraphError, Unavailable
from facegraph.ingest.media.files import path_of
from facegraph.progress import Progress
from facegraph.services.core import Deps, locked, read_collection
from facegraph.services.jobs import Reporter, claimed, create_job, end_job, find_job, photo_workers, queue_for_photos
from facegraph.services.media import File, Intake, MediaReport, model_of
from facegraph.store import Collection, Tx
from facegraph.store.jobs import JobStatus, Photos, PhotosParams, Sync
from facegraph.values import Document, chunks

FILES_A_BATCH = 100
_BATCHES_A_WORKER = 2  # so that none waits for its next, and an upload waits for few
_POLL_SECONDS = 0.1
_SECONDS_WITHOUT_A_WORKER = 10
_KEPT_OF_A_LIST = 100


def batches_of(tx: Tx, files: Sequence[File]) -> list[Sequence[File]]:
    """Smaller ones where that gives every worker some."""
    return list(chunks(files, min(FILES_A_BATCH, len(files) // max(photo_workers(tx), 1) + 1)))


def queue_batch(
    deps: Deps, tx: Tx, collection: Collection, files: Sequence[File], how: PhotosParams, actor: str, parent: str | None
) -> str:
    params = replace(how, files={file.uri: list(file.was) for file in files})
    return create_job(deps, tx, collection, Photos, params, actor=actor, queue=queue_for_photos(tx), parent=parent)


def import_batch(deps: Deps, claim: Photos) -> None:
    """The job's handler. A worker that lacks the files or the models declines, which is no failure of the import."""
    collection = read_collection(deps, claim.collection)
    files = [File(path_of(uri), uri, was) for uri, was in claim.params.files.items()]
    try:
        model = model_of(deps, collection, min_face=claim.params.min_face)
        if not any(os.access(file.path, os.R_OK) for file in files):
            raise FacegraphError(f"It cannot read {files[0].uri}.")
    except FacegraphError as reason:
        report, result = (
            MediaReport(skipped=[f"A worker left {len(files):,} files unread. {reason}"]),
            {"declined": str(reason)},
        )
    else:
        intake = Intake(deps, collection, model, claim.by, seek_moved=claim.params.seek_moved)
        result = (report := intake.take(files, Reporter(deps, claim))).to_document()

    with claimed(deps, claim) as (tx, _):
        if claim.parent and isinstance(parent := find_job(tx, claim.parent), Sync):
            store.jobs.update(tx, parent.id, result=summed(parent.result, report))
        # Paths can name people, and a job outlives an erasure.
        forgotten = replace(claim.params, files={})
        end_job(deps, tx, claim, JobStatus.SUCCEEDED, params=forgotten, result=None if claim.parent else result)


def summed(so_far: Document | None, report: MediaReport) -> Document:
    """A scheduled sync's result: counts, and the first of its remarks."""
    counts = {change: len(files) for change, files in report.files.items()}
    counts |= {"added": report.faces["added"], "faceless": len(report.faceless), "invalid": len(report.skipped)}
    before = so_far or {}
    lists = {key: [*before.get(key, ()), *getattr(report, key)][:_KEPT_OF_A_LIST] for key in ("skipped", "notes")}
    return {key: before.get(key, 0) + count for key, count in counts.items()} | lists


def spread(
    deps: Deps, name: str, files: Sequence[File], how: PhotosParams, report: MediaReport, actor: str, progress: Progress
) -> list[File]:
    """Add to `report` what the workers do of these files, and give the rest, which is the caller's to do.

    Only a few batches are queued at a time, so the work stops soon after the caller does.
    """
    with deps.graph.read() as tx:
        waiting = deque(batches_of(tx, files))
        if not photo_workers(tx):
            return list(files)
    queued: dict[str, Sequence[File]] = {}
    done, last_seen, refusal = 0, time.monotonic(), None
    try:
        while (waiting or queued) and not refusal:
            with deps.graph.read() as tx:
                workers, jobs = photo_workers(tx), [find_job(tx, id_) for id_ in queued]
            last_seen = time.monotonic() if workers else last_seen
            if time.monotonic() - last_seen > _SECONDS_WITHOUT_A_WORKER:
                refusal = "They have stopped."
            ended = [job for job in jobs if isinstance(job, Photos) and not job.status.under_way]
            for job in ended:
                if job.status is JobStatus.CANCELLED:
                    raise FacegraphError(f"{job.id} was cancelled. The same command goes on with the import.")
                if not job.result or "declined" in job.result:
                    refusal = job.result["declined"] if job.result else job.error
                else:
                    report.add(MediaReport.of(job.result))
                    done += len(queued.pop(job.id))
            room = 0 if refusal else min(len(waiting), workers * _BATCHES_A_WORKER - len(queued))
            if ended or room > 0:
                with locked(deps, name) as (tx, collection):
                    for job in ended:
                        store.jobs.update(tx, job.id, result=None)
                    for batch in (waiting.popleft() for _ in range(room)):
                        queued[queue_batch(deps, tx, collection, batch, how, actor, None)] = batch
            under_way = sum(job.done or 0 for job in jobs if job.stage == "find faces")
            progress("find faces", done + under_way, len(files))
            time.sleep(0 if ended else _POLL_SECONDS)
    finally:
        with suppress(Unavailable):
            _withdraw(deps, name, list(queued), how)
    if refusal:
        report.notes.append(f"The files were read here, and not by the workers. {refusal}")
    return [file for batch in (*queued.values(), *waiting) for file in batch]


def _withdraw(deps: Deps, name: str, ids: Sequence[str], how: PhotosParams) -> None:
    if ids:
        with locked(deps, name) as (tx, _):
            for job in (find_job(tx, id_) for id_ in ids):
                if job.status.under_way:
                    end_job(deps, tx, job, JobStatus.CANCELLED)
                store.jobs.update(tx, job.id, params=how, result=None)
