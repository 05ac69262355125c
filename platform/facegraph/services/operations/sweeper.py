"""The loop outside the broker, which makes up for lost messages and dead workers. Several may run at once."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial, update_wrapper

import structlog

from facegraph import store
from facegraph.broker import EXECUTE_JOB, QUICK, SETTLE
from facegraph.errors import DiskFull, FacegraphError
from facegraph.services.access import prune_audit, prune_receipts
from facegraph.services.backup import back_up_if_due, clear_abandoned_restores, drop_upgrade_backup
from facegraph.services.core import Deps, record_spooled
from facegraph.services.erasure import copy_ledger, erase_expired
from facegraph.services.jobs import BEAT_SECONDS, SWEEPER, beat, leave, living_workers, prune_files, prune_history
from facegraph.services.key_rotation import finish_rotation
from facegraph.services.links import queue_suggestions
from facegraph.services.notices import Notifier, find_troubles
from facegraph.services.schedules import fire_due
from facegraph.services.startup import replay_ledger
from facegraph.services.webhooks import dispatch

_RESEND_SECONDS = 3
_NOTICE_SECONDS = 5
_STOP_SECONDS = 2


def resend(deps: Deps) -> None:
    """Only to queues with an idle worker, or messages would pile up behind a long job."""
    with deps.graph.read() as tx:
        idle = sorted({worker.queue for worker in living_workers(tx) if not worker.busy})
        jobs = store.jobs.due(tx, idle, _RESEND_SECONDS)
        unsettled = store.live.unsettled_collections(tx) if QUICK in idle else []
    for job_id, queue in jobs:
        with deps.graph.write() as tx:
            store.jobs.mark_sent(tx, job_id)
        deps.broker.send(EXECUTE_JOB, job_id, queue)
    for name in unsettled:
        deps.broker.send(SETTLE, name, QUICK)


CHORES: list[tuple[Callable[[Deps], object], float]] = [
    (lambda deps: beat(deps, os.getpid(), SWEEPER), BEAT_SECONDS),
    (resend, 1),
    (fire_due, 1),
    (dispatch, 1),
    (queue_suggestions, 2),
    (update_wrapper(partial(prune_files, pruned={}), prune_files), 10),
    (lambda deps: deps.broker.prune(), 30),
    (back_up_if_due, 5),
    (update_wrapper(partial(copy_ledger, copied={}), copy_ledger), 2),
    (record_spooled, 2),
    (clear_abandoned_restores, 60),
    (finish_rotation, 300),
    (prune_audit, 3600),
    (drop_upgrade_backup, 3600),
    (erase_expired, 60),
    (replay_ledger, 300),  # for an erasure that Neo4j went down under, and that nobody asked for again
    (prune_history, 300),
    (prune_receipts, 300),
]
"""Each with the seconds between its turns."""


def sweep(deps: Deps, stop: threading.Event) -> None:
    """Each chore has a thread, so that a backup, or a wait for a lock, holds up no other."""

    notifier = Notifier(deps)
    # Before any chore makes up for it, so that what was missed during an outage is told.
    first = [find_troubles(deps)] if notifier.addresses else []

    def notify(_: Deps) -> None:
        notifier.turn(found=first.pop() if first else None)

    def repeat(chore: Callable[[Deps], object], seconds: float) -> None:
        while not stop.is_set():
            _attempt(chore, deps)
            stop.wait(seconds)

    threads = [
        threading.Thread(target=repeat, args=entry, daemon=True) for entry in [*CHORES, (notify, _NOTICE_SECONDS)]
    ]
    for thread in threads:
        thread.start()
    stop.wait()
    deadline = time.monotonic() + _STOP_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    with suppress(FacegraphError):
        leave(deps, os.getpid())


def _attempt(chore: Callable[[Deps], object], deps: Deps) -> None:
    try:
        chore(deps)
    except DiskFull:
        pass  # or each chore would fill the log, on a disk with no room for it
    except FacegraphError as error:
        structlog.get_logger().warning("chore put off", chore=chore.__name__, error=str(error))
    except Exception:
        structlog.get_logger().exception("chore crashed", chore=chore.__name__)
