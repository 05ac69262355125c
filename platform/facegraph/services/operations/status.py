"""Which parts of the stack answer."""

from facegraph import store
from facegraph.broker import PHOTOS, QUEUES
from facegraph.errors import FacegraphError
from facegraph.services.backup import backup_error
from facegraph.services.core import Deps
from facegraph.services.jobs import SWEEPER, hung_workers, living_workers
from facegraph.services.schedules import overdue
from facegraph.values import Document


def health(deps: Deps) -> Document:
    """Never raises: a part that is down shows as false or zero."""
    try:
        with deps.graph.read() as tx:
            alive, hung, set_aside = living_workers(tx), hung_workers(tx), store.jobs.set_aside(tx)
        late, failed_backup, neo4j = overdue(deps), backup_error(deps), True
    except FacegraphError:
        alive, hung, set_aside, late, failed_backup, neo4j = [], [], [], [], None, False
    queues = [worker.queue for worker in alive]
    return {
        "neo4j": neo4j,
        "broker": deps.broker.answers(),
        # A stack is whole without a worker for photos, so that queue never shows a zero.
        "workers": {queue: queues.count(queue) for queue in QUEUES if queue != PHOTOS or queue in queues},
        "sweeper": SWEEPER in queues,
        "hung_workers": hung,
        "jobs_set_aside": [job.pick("id", "kind", "collection", "error") for job in set_aside],
        "overdue_schedules": late,
        "backup_error": failed_backup,
        "pids": [worker.id for worker in alive],
    }
