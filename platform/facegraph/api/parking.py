"""Lets a request wait for changes without a thread: the server sets it aside, and shows it to the app again later."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from apiflask import fields, validators
from flask import g, request

from facegraph.api.schemas import Query, about
from facegraph.errors import TooManyRequests
from facegraph.limits import MAX_WAIT_SECONDS, MAX_WAITING
from facegraph.services import history
from facegraph.services.core import Deps
from facegraph.store.history import Head
from facegraph.store.jobs import JobStatus
from facegraph.values import Document

VISIT = "facegraph.visit"  # the key of the environ
_WAITING_WRITES = threading.BoundedSemaphore(16)  # half of the server's threads. Any more are answered at once


class EndQuery(Query):
    wait = fields.Float(
        load_default=0, validate=validators.Range(0, MAX_WAIT_SECONDS), **about("Seconds to wait for its end.")
    )


@dataclass
class Visit:
    """What lasts from one showing of a request to the next."""

    lot: "Lot"
    began: float = field(default_factory=time.monotonic)
    cursor: str | None = None  # set once it has waited


class Parked(BaseException):
    """No error handler of Flask's or waitress's catches it."""

    def __init__(self, until: float, concerns: Callable[[str], bool], heads: list[Head]) -> None:
        self.until, self.concerns, self.seen = until, concerns, {head for head in heads if concerns(head.name)}

    def is_due(self, heads: list[Head] | None) -> bool:
        if heads is None or time.monotonic() >= self.until:
            return True
        return self.seen != {head for head in heads if self.concerns(head.name)}


class Lot:
    """One thread looks at the feeds for all who wait, and only while someone does."""

    def __init__(self, deps: Deps) -> None:
        self.deps, self.lock = deps, threading.Lock()
        self.waiting: dict[Parked, Callable[[], object]] = {}

    def keep(self, parked: Parked, resume: Callable[[], object]) -> None:
        with self.lock:
            if not self.waiting:
                threading.Thread(target=self._watch, daemon=True).start()
            self.waiting[parked] = resume

    def _watch(self) -> None:
        while True:
            time.sleep(history.LOOK_SECONDS)
            try:
                heads = history.feed_heads(self.deps)
            except Exception:  # each request then meets the error itself, and reports it
                heads = None
            with self.lock:
                for parked in [one for one in self.waiting if one.is_due(heads)]:
                    self.waiting.pop(parked)()
                if not self.waiting:
                    return


def once_changed(read: Callable[..., Document], query: Document, concerns: Callable[[str], bool]) -> Document:
    """The first answer of `read` that has items, or its last within the query's `wait`."""
    visit: Visit | None = request.environ.get(VISIT)
    if not (visit and query["wait"]):
        return read(cursor=query["cursor"], limit=query["limit"])
    heads = history.feed_heads(g.deps)  # first, so that nothing can come between the read and the wait
    found = read(cursor=visit.cursor or query["cursor"], limit=query["limit"])
    if found["items"] or found["has_more"] or time.monotonic() >= visit.began + query["wait"]:
        return found
    raise _parked(visit, found["next_cursor"], query["wait"], concerns, heads)


def once_ended(read: Callable[[], Document], seconds: float) -> Document:
    """A job once it has ended or waits for approval, which the feed tells of, or as it is when the time is up."""
    visit: Visit | None = request.environ.get(VISIT)
    if not (visit and seconds):
        return read()
    heads, job = history.feed_heads(g.deps), read()
    if not JobStatus(job["status"]).under_way or time.monotonic() >= visit.began + seconds:
        return job
    raise _parked(visit, job["id"], seconds, job["collection"].__eq__, heads)


def poll_until_ended(read: Callable[[], Document], seconds: float) -> Document:
    """The same for a write, which keeps its thread, since showing it to the app again would do it again."""
    deadline = time.monotonic() + seconds
    may_wait = _WAITING_WRITES.acquire(blocking=False)
    try:
        while JobStatus((job := read())["status"]).under_way and may_wait and time.monotonic() < deadline:
            time.sleep(history.LOOK_SECONDS)
        return job
    finally:
        if may_wait:
            _WAITING_WRITES.release()


def _parked(visit: Visit, cursor: str, seconds: float, concerns: Callable[[str], bool], heads: list[Head]) -> Parked:
    if not visit.cursor and len(visit.lot.waiting) >= MAX_WAITING:
        raise TooManyRequests(
            f"{MAX_WAITING} requests are waiting already. Use one GET /changes, or a webhook.", retry_after=5
        )
    visit.cursor = cursor
    return Parked(visit.began + seconds, concerns, heads)
