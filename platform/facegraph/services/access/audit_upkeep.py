"""Prunes the audit log, and encrypts it again after a rotation of the key."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cryptography.exceptions import InvalidTag

from facegraph import store
from facegraph.services.access.audit_log import LAST_ID, id_at, opened_event
from facegraph.services.core import AUDIT_KEY, Deps, audit_read, list_collections
from facegraph.store.access import Sealed

_BATCH = 5000


def prune_audit(deps: Deps, now: datetime | None = None) -> None:
    """The events of a collection under legal hold stay."""
    if deps.settings.keep_audit_days is None:
        return
    before, pruned = (now or datetime.now(UTC)) - timedelta(days=deps.settings.keep_audit_days), 0
    for batch in _batches(deps, id_at(before)):
        held = {one.name for one in list_collections(deps) if one.legal_hold}
        if doomed := [one.id for one in batch if not held or opened_event(deps, one)["collection"] not in held]:
            with deps.graph.write() as tx:
                store.access.delete_audit(tx, doomed)
            pruned += len(doomed)
    if pruned:
        audit_read(deps, "retention", "audit.prune", events=pruned, before=before.isoformat())


def reseal_audit(deps: Deps) -> int:
    """Gives the number of events. One that was altered stays as it is."""
    done = 0
    for batch in _batches(deps, LAST_ID):
        events = []
        for one in batch:
            with suppress(InvalidTag, TypeError, ValueError):
                events.append((one.id, deps.keys.seal(AUDIT_KEY, deps.keys.unseal(AUDIT_KEY, one.body))))
        with deps.graph.write() as tx:
            store.access.reseal_audit(tx, events)
        done += len(events)
    return done


def _batches(deps: Deps, before: str) -> Iterator[list[Sealed]]:
    after = ""
    while True:
        with deps.graph.read() as tx:
            if not (found := store.access.audit_after(tx, after, before, _BATCH)):
                return
        yield found
        after = found[-1].id
