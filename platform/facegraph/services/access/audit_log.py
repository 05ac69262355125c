"""Reads the audit log. Its events are encrypted, so filters apply after Neo4j has handed them over."""

import csv
import io
import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import chain

from cryptography.exceptions import InvalidTag

from facegraph import store
from facegraph.ingest.exported import defuse
from facegraph.services.core import AUDIT_KEY, DEFAULT_LIMIT, Cursors, Deps, Page, audit_read, storable
from facegraph.store.access import Sealed
from facegraph.values import Document, composed

COLUMNS = ("id", "at", "actor", "action", "collection", "details")
LAST_ID = "g"

_BATCH = 1000
_SCANNED_A_PAGE = 100_000


@dataclass(frozen=True)
class Filter:
    by: str | None = None  # a part of the actor, in any letter case
    action: str | None = None  # a whole action, such as face.view, or its first word
    collection: str | None = None
    about: str | None = None  # an id, or any other whole value among the details
    since: datetime | None = None
    until: datetime | None = None

    def keeps(self, event: Document) -> bool:
        return (
            (not self.by or self.by.casefold() in event["actor"].casefold())
            and (not self.action or f"{event['action']}.".startswith(f"{self.action}."))
            and (not self.collection or composed(self.collection) == composed(event["collection"] or ""))
            and (not self.about or json.dumps(self.about) in json.dumps(list(event["details"].values())))
        )

    def described(self) -> dict[str, str]:
        return {name: str(value) for name, value in asdict(self).items() if value}


def list_events(
    deps: Deps, wanted: Filter, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    """The newest first. Under a narrow filter a page may be short, or empty, and still have a next cursor."""
    cursors = Cursors(deps, "audit", wanted)
    found: list[Document] = []
    next_cursor = None
    for scanned, event in enumerate(read_events(deps, wanted, before=cursors.read(cursor, ""), newest_first=True), 1):
        if wanted.keeps(event):
            found.append(event)
        if len(found) > limit:
            break
        if scanned == _SCANNED_A_PAGE:
            next_cursor = cursors.write(event["id"])
            break
    audit_read(deps, actor, "audit.list", filter=wanted.described())
    return Page(found, next_cursor) if next_cursor else cursors.page(found, limit, lambda event: event["id"])


def find_event(deps: Deps, event_id: str) -> Document | None:
    with deps.graph.read() as tx:
        found = store.access.find_audit(tx, event_id) if storable(event_id) else None
    return opened_event(deps, found) if found else None


def export_events(deps: Deps, wanted: Filter, form: str, *, actor: str) -> Iterator[str]:
    """Lines of `jsonl` or `csv`, the oldest first, up to and including the event that records this export."""
    audit_read(deps, actor, "audit.export", filter=wanted.described())
    events = filter(wanted.keeps, read_events(deps, wanted, before=f"{time.time_ns() + 1:016x}", newest_first=False))
    if form == "jsonl":
        return (json.dumps(event) + "\n" for event in events)
    rows = ([event[column] or "" for column in COLUMNS[:-1]] + [json.dumps(event["details"])] for event in events)
    return map(_csv_line, chain([list(COLUMNS)], rows))


def read_events(
    deps: Deps, wanted: Filter, *, before: str | None = None, newest_first: bool = False
) -> Iterator[Document]:
    """Only the filter's times apply."""
    until = id_at(wanted.until) if wanted.until else LAST_ID
    window = {"after": id_at(wanted.since) if wanted.since else "", "before": min(before or LAST_ID, until)}
    read = store.access.audit_before if newest_first else store.access.audit_after
    while True:
        with deps.graph.read() as tx:
            found = read(tx, window["after"], window["before"], _BATCH)
        yield from (opened_event(deps, sealed) for sealed in found)
        if len(found) < _BATCH:
            return
        window["before" if newest_first else "after"] = found[-1].id


def opened_event(deps: Deps, sealed: Sealed) -> Document:
    try:
        return {"id": sealed.id, **deps.keys.unseal(AUDIT_KEY, sealed.body)}
    except (InvalidTag, TypeError, ValueError):
        # One event that was changed over Bolt must show as such, and must not hide the others.
        return {"id": sealed.id, "at": None, "actor": "", "action": "unreadable", "collection": None, "details": {}}


def id_at(moment: datetime) -> str:
    """A time that names no zone is in UTC."""
    microseconds = round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e6)
    return f"{min(max(microseconds * 1000, 0), 2**64 - 1):016x}"


def _csv_line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(defuse, cells))
    return line.getvalue()
