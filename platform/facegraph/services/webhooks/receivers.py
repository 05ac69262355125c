"""Adds, changes and removes webhooks. A url may hold a password, so it is sealed beside the secret."""

import secrets
from base64 import b64encode
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress

from facegraph import store
from facegraph.errors import Conflict, InvalidInput, NotFound
from facegraph.limits import MAX_WEBHOOKS
from facegraph.services.core import DEFAULT_LIMIT, NEWEST, Cursors, Deps, Page, audit, check_name, storable, under_lock
from facegraph.services.history import NOW, read_place, write_place
from facegraph.services.webhooks.messages import EVENTS
from facegraph.services.webhooks.sending import allowed_url
from facegraph.store import Tx
from facegraph.store.webhooks import Webhook
from facegraph.values import Document

SEAL = "webhook"

_SHOWN = ("id", "events", "collections", "enabled", "by", "created_at", "cursor", "failures", "retry_at", "last_error")
_AT_ONCE = {"failures": 0, "retry_at": None}


def add_webhook(
    deps: Deps,
    url: str,
    *,
    events: Sequence[str] | None = None,
    collections: Sequence[str] | None = None,
    cursor: str | None = NOW,
    actor: str,
) -> Document:
    """The answer's `secret` cannot be had again."""
    host = allowed_url(deps.settings, url).host
    for event in set(events or ()).difference(EVENTS):
        raise InvalidInput(f"No event is called {event!r:.80}. Choose from: {', '.join(EVENTS)}.")
    for name in collections or ():
        check_name(name)
    deps.require_space()
    secret = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
    wanted: Document = {
        "events": sorted(set(events or ())) or None,
        "collections": sorted(set(collections or ())) or None,
    }
    place = read_place(deps, cursor, lambda name: not collections or name in collections)
    sealed = deps.keys.seal(SEAL, {"url": url, "secret": secret})
    with deps.graph.write() as tx:
        if len(store.webhooks.all_webhooks(tx)) >= MAX_WEBHOOKS:
            raise Conflict(f"There are {MAX_WEBHOOKS} webhooks, which is the limit. Remove one first.")
        properties = wanted | {"sealed": sealed, "cursor": write_place(deps, place), "by": actor}
        hook = store.webhooks.create_webhook(tx, f"w{secrets.token_hex(6)}", properties)
        audit(deps, tx, actor, "webhook.add", webhook=hook.id, host=host, **wanted)
    return _describe(deps, hook) | {"secret": secret}


def list_webhooks(deps: Deps) -> list[Document]:
    with deps.graph.read() as tx:
        return [_describe(deps, hook) for hook in store.webhooks.all_webhooks(tx)]


def get_webhook(deps: Deps, webhook_id: str) -> Document:
    with deps.graph.read() as tx:
        hooks = {hook.id: hook for hook in store.webhooks.all_webhooks(tx)}
    return _describe(deps, _found(webhook_id, hooks.get(webhook_id)))


def change_webhook(
    deps: Deps, webhook_id: str, *, url: str | None = None, enabled: bool | None = None, actor: str
) -> Document:
    """Any change ends a back-off. What comes while it is paused is sent afterwards."""
    host = None if url is None else allowed_url(deps.settings, url).host
    with _locked(deps, webhook_id) as (tx, hook):
        changes: Document = _AT_ONCE | {"enabled": hook.enabled if enabled is None else enabled}
        if url is not None:
            changes["sealed"] = deps.keys.seal(SEAL, deps.keys.unseal(SEAL, hook.sealed) | {"url": url})
        audit(deps, tx, actor, "webhook.change", webhook=hook.id, host=host, enabled=enabled)
        return _describe(deps, store.webhooks.change_webhook(tx, hook.id, changes))


def replay_webhook(deps: Deps, webhook_id: str, cursor: str | None = None, *, actor: str) -> Document:
    """Go on from a cursor of its log or of the feed over all collections, or else from the oldest change kept."""
    with _locked(deps, webhook_id) as (tx, hook):
        changes = {"cursor": write_place(deps, read_place(deps, cursor, hook.sees)), "replays": hook.replays + 1}
        audit(deps, tx, actor, "webhook.replay", webhook=hook.id)
        return _describe(deps, store.webhooks.change_webhook(tx, hook.id, _AT_ONCE | changes))


def remove_webhook(deps: Deps, webhook_id: str, *, actor: str) -> Document:
    with _locked(deps, webhook_id) as (tx, hook):
        store.webhooks.delete_webhook(tx, hook.id)
        audit(deps, tx, actor, "webhook.remove", webhook=hook.id)
    return _describe(deps, hook)


def reseal_webhooks(deps: Deps) -> None:
    for known in list_webhooks(deps):
        with suppress(NotFound), _locked(deps, known["id"]) as (tx, hook):
            sealed = deps.keys.seal(SEAL, deps.keys.unseal(SEAL, hook.sealed))
            store.webhooks.change_webhook(tx, hook.id, {"sealed": sealed})


def list_deliveries(deps: Deps, webhook_id: str, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None) -> Page:
    """Each attempt, the newest first."""
    cursors = Cursors(deps, "deliveries", get_webhook(deps, webhook_id)["id"])
    with deps.graph.read() as tx:
        found = store.webhooks.deliveries_before(tx, webhook_id, cursors.read(cursor, NEWEST), limit + 1)
    return cursors.page(found, limit, lambda one: one["number"])


def _locked(deps: Deps, id_: str) -> AbstractContextManager[tuple[Tx, Webhook]]:
    return under_lock(deps, lambda tx: _found(id_, store.webhooks.lock_webhook(tx, id_) if storable(id_) else None))


def _found(webhook_id: str, hook: Webhook | None) -> Webhook:
    if not hook:
        raise NotFound(f"No webhook has the id {webhook_id!r:.40}. `facegraph webhook list` shows them.")
    return hook


def _describe(deps: Deps, hook: Webhook) -> Document:
    return hook.pick(*_SHOWN) | {"url": deps.keys.unseal(SEAL, hook.sealed)["url"]}
