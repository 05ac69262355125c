"""Holds a collection still, between its jobs, so that its graph and its files can be read as one."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from facegraph import store
from facegraph.errors import Unavailable
from facegraph.progress import Progress
from facegraph.services.core import Deps, lock_collection, read_collection
from facegraph.services.jobs.queueing import refuse_to_wait_for
from facegraph.store import Collection, Tx
from facegraph.store.jobs import Job

_SECONDS_WITHOUT_PROGRESS = 60
_LOCK_SECONDS = 3600
_PAUSE_SECONDS = 0.1


@dataclass(frozen=True)
class Hold:
    tx: Tx
    collection: Collection
    jobs: list[Job]  # the unfinished ones
    release_graph: Callable[[], object]  # commits `tx` early; the files stay held


@contextmanager
def held(deps: Deps, name: str, progress: Progress, *, half_done: bool = False, wait: bool = True) -> Iterator[Hold]:
    """Writes wait, and reads are served. An import, an erasure or a publish that is half done is waited for first.

    With `half_done`, one that is set aside is not. Without `wait`, none is.
    """
    seen, since = None, time.monotonic()
    while True:
        uid = read_collection(deps, name).uid
        with deps.vault.folder(uid).lock(_LOCK_SECONDS), ExitStack() as graph:
            tx = graph.enter_context(deps.graph.write())
            collection = lock_collection(tx, name)
            jobs = store.jobs.unfinished(tx, name)
            job = next((job for job in jobs if job.committed and not (half_done and job.set_aside)), None)
            if not (job and wait) and collection.uid == uid:
                yield Hold(tx, collection, jobs, graph.close)
                return
        if job:
            refuse_to_wait_for(job)
            # A job that keeps failing renews its lease too, and gets nowhere.
            state = job.id, job.step, job.error or job.lease
            if state != seen:
                seen, since = state, time.monotonic()
            if time.monotonic() - since > _SECONDS_WITHOUT_PROGRESS:
                reason = job.error or "A worker must finish it first: run `facegraph up`."
                raise Unavailable(f"{job.id} is half done in {name!r}, and does not go on. {reason}")
            progress(f"wait for {job.id}", job.done or 0, job.total or 0)
        time.sleep(_PAUSE_SECONDS)
