"""A schedule's sync, as a job. It hands out a wave of batches, and the last of them to end sends it again."""

from facegraph import store
from facegraph.errors import FacegraphError, InvalidInput, Unavailable
from facegraph.services.core import Deps
from facegraph.services.jobs import Reporter, claimed, end_job
from facegraph.services.media import MediaReport, prepare_collection
from facegraph.services.schedules import run_after_sync
from facegraph.services.sync.batches import FILES_A_BATCH, batches_of, queue_batch, summed
from facegraph.services.sync.survey import survey
from facegraph.services.sync.syncing import finish, listed
from facegraph.store.jobs import JobStatus, PhotosParams, Sync
from facegraph.values import Document

_FILES_A_WAVE = 50 * FILES_A_BATCH


def sync_on_schedule(deps: Deps, claim: Sync) -> None:
    """The job's handler. A folder that cannot be synced does not keep the schedule from its run."""
    try:
        if (result := _go_on(deps, claim)) is None:
            return
        status, error = JobStatus.SUCCEEDED, None
    except Unavailable:
        raise
    except FacegraphError as reason:
        status, error, result = JobStatus.FAILED, str(reason), claim.result
    with claimed(deps, claim) as (tx, collection):
        end_job(deps, tx, claim, status, result=result, error=error, after=None)
        run_after_sync(deps, tx, collection, claim.schedule, error)


def _go_on(deps: Deps, claim: Sync) -> Document | None:
    """The result, or None if it has handed out more files."""
    name, watch, progress = claim.collection, claim.params, Reporter(deps, claim)
    root, listing = listed(watch)
    if not root.is_dir():
        raise InvalidInput(f"The worker finds no folder at {watch.folder}. Check that it is mounted there.")
    collection, model = prepare_collection(deps, name, None, actor=claim.by, min_face=watch.min_face)
    found = survey(deps, name, root, listing, model, progress)
    # A file that could not be read is still to be read, so the waves go by the order of the paths.
    wave = sorted((file for file in found.to_read if file.uri > claim.after), key=lambda file: file.uri)[:_FILES_A_WAVE]
    if wave:
        how = PhotosParams({}, watch.min_face, seek_moved=bool(collection.rows))
        with claimed(deps, claim) as (tx, collection):
            for batch in batches_of(tx, wave):
                queue_batch(deps, tx, collection, batch, how, claim.by, claim.id)
            store.jobs.update(tx, claim.id, lease=None, tries=0, after=wave[-1].uri, stage="find faces")
        return None
    report = MediaReport(skipped=found.report.skipped, notes=found.report.notes)
    if names := finish(deps, name, watch, found, model, report, False, claim.by, progress):
        # The sentences have names in them, and a job outlives an erasure.
        counts = {"named_faces": names.faces, "contradictions": len(names.contradictions)}
        return summed(claim.result, report) | counts
    return summed(claim.result, report)
