"""Leaves the two traces of a change, in its own transaction: an audit event and an entry in the change feed."""

import secrets
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from facegraph.services.deps import Deps
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx

AUDIT_KEY = "audit"


def audit(deps: Deps, tx: Tx, actor: str, action: str, collection: str | None = None, **details: Any) -> None:
    """`details` must hold no vector. An event's id starts with its time, so ids sort in order."""
    now = time.time_ns()
    at = datetime.fromtimestamp(now / 1e9, UTC).isoformat()
    event = {"at": at, "actor": actor, "action": action, "collection": collection, "details": details}
    tx.run("record_audit", id=f"{now:016x}{secrets.token_hex(4)}", body=deps.keys.seal(AUDIT_KEY, event))


def audit_read(deps: Deps, actor: str, action: str, collection: str | None = None, **details: Any) -> None:
    with deps.graph.write() as tx:
        audit(deps, tx, actor, action, collection, **details)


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
    tx.run("record_change", collection=collection.name, seq=collection.seq, kind=kind, cause=cause, by=by, **lists)
