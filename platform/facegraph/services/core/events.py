"""Leaves the two traces of a change, in its own transaction: an audit event and an entry in the change feed."""

import secrets
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from facegraph import store
from facegraph.errors import DiskFull
from facegraph.full_disk import Event, Spool
from facegraph.services.core.deps import Deps
from facegraph.store import Collection, Tx
from facegraph.values import chunks

AUDIT_KEY = "audit"


def audit(deps: Deps, tx: Tx, actor: str, action: str, collection: str | None = None, **details: object) -> str:
    """Gives the event's id."""
    store.core.record_audit(tx, events := _sealed(deps, actor, action, {collection: details}))
    return events[0][0]


def audit_each(deps: Deps, tx: Tx, actor: str, action: str, details: Mapping[str | None, object]) -> None:
    store.core.record_audit(tx, _sealed(deps, actor, action, details))


def audit_read(deps: Deps, actor: str, action: str, collection: str | None = None, **details: object) -> None:
    audit_reads(deps, actor, action, {collection: details})


def audit_reads(deps: Deps, actor: str, action: str, details: Mapping[str | None, object]) -> None:
    events = _sealed(deps, actor, action, details)
    try:
        with deps.graph.write() as tx:
            store.core.record_audit(tx, events)
    except DiskFull:
        if not Spool(deps.home).append(events):
            raise


def record_spooled(deps: Deps) -> None:
    """Move the events of a time when the disk was full into the log."""

    def record(events: list[Event]) -> None:
        for some in chunks(events):
            with deps.graph.write() as tx:
                store.core.record_audit_once(tx, some)

    Spool(deps.home).drain(record)


def _sealed(deps: Deps, actor: str, action: str, details: Mapping[str | None, object]) -> list[Event]:
    """An event for each collection, with details that hold no vector. Its id starts with its time, so ids sort."""
    events = []
    for collection, own in details.items():
        now = time.time_ns()
        at = datetime.fromtimestamp(now / 1e9, UTC).isoformat()
        event = {"at": at, "actor": actor, "action": action, "collection": collection, "details": own}
        events.append((f"{now:016x}{secrets.token_hex(4)}", deps.keys.seal(AUDIT_KEY, event)))
    return events


def announce(
    tx: Tx,
    collection: Collection,
    kind: str,
    *,
    cause: str | None = None,
    by: str | None = None,
    rows: Sequence[int] = (),
    identities: Sequence[str] = (),
    erased: Sequence[str] = (),
) -> None:
    """At most once in a locked transaction. `rows` and `identities` changed, and the faces `erased` are gone.

    `kind` is added, metadata, named, run, decision, undo, live, erased or repair. `cause` is a run's or decision's id.
    `by` is the actor of a change that has no cause to name one.
    """
    lists = {"rows": list(rows) or None, "identities": list(identities) or None, "erased": list(erased) or None}
    store.core.record_change(tx, collection.name, collection.seq, kind, cause, by, lists)
