"""Which parts of the stack answer."""

from typing import Any

from facegraph.broker import QUICK, WORK
from facegraph.errors import FacegraphError
from facegraph.services import firing
from facegraph.services.backup.schedule import backup_error
from facegraph.services.deps import Deps
from facegraph.services.presence import SWEEPER, hung_workers, present


def health(deps: Deps) -> dict[str, Any]:
    """Never raises: a part that is down shows as false or zero."""
    try:
        with deps.graph.read() as tx:
            alive, hung, set_aside = present(tx), hung_workers(tx), tx.column("jobs_set_aside")
        overdue, failed_backup, neo4j = firing.overdue(deps), backup_error(deps), True
    except FacegraphError:
        alive, hung, set_aside, overdue, failed_backup, neo4j = [], [], [], [], None, False
    queues = [worker["queue"] for worker in alive]
    return {
        "neo4j": neo4j,
        "broker": deps.broker.answers(),
        "workers": {queue: queues.count(queue) for queue in (WORK, QUICK)},
        "sweeper": SWEEPER in queues,
        "hung_workers": hung,
        "jobs_set_aside": set_aside,
        "overdue_schedules": overdue,
        "backup_error": failed_backup,
        "pids": [worker["id"] for worker in alive],
    }
