"""The new key is on disk first. The graph follows in steps, each of which is safe to repeat."""

from facegraph import store
from facegraph.services.access import rehash_tokens, reseal_audit
from facegraph.services.core import Deps, audit
from facegraph.services.webhooks import reseal_webhooks
from facegraph.store.migrations import key_checks
from facegraph.store.startup import stamp_of


def rotate_key(deps: Deps, *, actor: str) -> int:
    """Gives the number of audit events that were encrypted again."""
    deps.require_space()
    with deps.graph.write() as tx:
        store.startup.lock_store(tx)
        audit(deps, tx, actor, "key.rotate")
        deps.keys.add()
    return finish_rotation(deps)


def finish_rotation(deps: Deps) -> int:
    with deps.graph.read() as tx:
        stamp = stamp_of(tx)
    if stamp.key_check in key_checks(deps.keys)[:-1]:
        with deps.graph.write() as tx:
            rehash_tokens(deps, tx, store.startup.lock_store(tx))
            store.access.end_sessions(tx)
            store.startup.update_store(tx, {"key_check": key_checks(deps.keys)[-1], "resealing": True})
    elif not stamp.resealing:
        return 0
    check = key_checks(deps.keys)[-1]
    reseal_webhooks(deps)
    resealed = reseal_audit(deps)
    with deps.graph.write() as tx:
        if store.startup.lock_store(tx).key_check == check:
            store.startup.update_store(tx, {"resealing": None})
    return resealed
