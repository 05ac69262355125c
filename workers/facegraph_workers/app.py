"""The Celery app of one worker, with its two thin tasks."""

import gc
import os
import socket
from importlib import import_module

import structlog
from celery import Celery
from celery.signals import setup_logging

from facegraph.broker import EXECUTE_JOB, QUICK, SETTLE, WORK, make_app
from facegraph.errors import FacegraphError
from facegraph.services.core import Deps
from facegraph.services.jobs import claim_job, execute_and_log
from facegraph_workers.keeper import Keeper
from facegraph_workers.sqlite_polling import poll_cheaply

_OBJECTS_A_COLLECTION = 100_000
_LOADED_AHEAD = {QUICK: "facegraph.services.live", WORK: "facegraph.services.runs.execute"}


def create_app(deps: Deps, keeper: Keeper) -> Celery:
    app = make_app(deps.broker.url, sender=False)

    @app.task(name=EXECUTE_JOB, throws=(FacegraphError,))
    def execute_job(job_id: str) -> None:
        if claim := claim_job(deps, job_id):
            with keeper.busy((claim.id, claim.attempt)):
                execute_and_log(deps, claim)

    @app.task(name=SETTLE, throws=(FacegraphError,))
    def settle(collection: str) -> None:
        from facegraph.services.live import settle

        with keeper.busy(), structlog.contextvars.bound_contextvars(collection=collection):
            settle(deps, collection)

    return app


def run_worker(deps: Deps, queue: str) -> int:
    """One task at a time, in this process: a forked child hangs in OpenMP, and one job already uses every core."""
    app = create_app(deps, Keeper(queue))
    if deps.broker.is_sqlite:
        poll_cheaply(deps.broker.sqlite_path)
    setup_logging.connect(lambda **_: None, weak=False)  # or Celery would set the log's level and format anew
    if queue in _LOADED_AHEAD:
        import_module(_LOADED_AHEAD[queue])
    # A run makes millions of small lists and no cycles, and the collector would walk them all again and again.
    gc.freeze()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    worker = app.Worker(
        hostname=f"{queue}.{os.getpid()}@{socket.gethostname()}",
        queues=[queue],
        pool="solo",
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    return int(worker.exitcode or 0)
