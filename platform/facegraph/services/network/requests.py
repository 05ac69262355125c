"""Asks for the network to be built."""

from facegraph.errors import InvalidInput
from facegraph.services.core import Deps, audit, locked
from facegraph.services.faces import moment
from facegraph.services.jobs import create_job, describe_job, end_job, find_job, unfinished
from facegraph.store import Collection, Tx
from facegraph.store.jobs import JobStatus, Networking, Window
from facegraph.values import Document


def request_network(deps: Deps, name: str, start: str | None = None, end: str | None = None, *, actor: str) -> Document:
    """Gives the job. With a `start` or an `end`, only pictures that were taken in that window count."""
    first, last = (moment(text) if text else None for text in (start, end))
    if first and last and first >= last:
        raise InvalidInput(f"The window starts at {start} and ends at {end}. Give an end that is later than its start.")
    deps.require_space()
    with locked(deps, name) as (tx, collection):
        window = Window(*(time.isoformat() if time else None for time in (first, last)))
        return describe_job(find_job(tx, queue_network(deps, tx, collection, window, actor=actor)))


def queue_network(deps: Deps, tx: Tx, collection: Collection, window: Window, *, actor: str) -> str:
    """Call it under the collection's lock. A collection has one network, so this takes the place of another request."""
    for job in unfinished(tx, collection.name, Networking):
        if job.params == window and not job.cancel and (not job.attempt or collection.changed <= job.number):
            return job.id
        end_job(deps, tx, job, JobStatus.CANCELLED, error="A later request took its place.")
    job_id = create_job(deps, tx, collection, Networking, window, actor=actor)
    audit(deps, tx, actor, "network.build", collection.name, job=job_id, **vars(window))
    return job_id
