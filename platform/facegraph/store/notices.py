"""The jobs that need a person."""

from facegraph.store.graph import Tx
from facegraph.store.jobs import JobStatus
from facegraph.store.queries import Record, many


class Stalled(Record, frozen=True):
    id: str
    kind: str
    collection: str
    status: JobStatus
    why: str | None


@many
def stalled_jobs(tx: Tx) -> list[Stalled]: ...
