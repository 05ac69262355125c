"""Sends each webhook its messages, one at a time. Each has a thread of its own, so that none waits for another.

The cursor moves only once the receiver has answered, and a lease keeps several sweepers from sending out of order.
"""

import random
import secrets
import threading
import time
from datetime import UTC, datetime, timedelta

import structlog

from facegraph import store
from facegraph.errors import FacegraphError
from facegraph.services.core import Deps, under_lock
from facegraph.services.history import News, behind, feed_heads, news_of, read_place, write_place
from facegraph.services.webhooks.messages import message_for
from facegraph.services.webhooks.receivers import SEAL
from facegraph.services.webhooks.sending import Outcome, send
from facegraph.store import Tx
from facegraph.store.history import Head
from facegraph.store.webhooks import Webhook
from facegraph.values import Document

_ITEMS_A_MESSAGE = 500
_ATTEMPTS_LOGGED = 1000
_LONGEST_WAIT_SECONDS = 3600
_GONE = 410


def dispatch(deps: Deps) -> None:
    """Start a courier for each webhook that has news and none."""
    with deps.graph.read() as tx:
        hooks = [hook for hook in store.webhooks.all_webhooks(tx) if hook.enabled and hook.free]
    heads = feed_heads(deps) if hooks else []
    for hook in hooks:
        if behind(read_place(deps, hook.cursor, hook.sees), heads, hook.sees):
            threading.Thread(target=_Courier(deps, hook.id).work, daemon=True).start()


class _Courier:
    def __init__(self, deps: Deps, webhook_id: str) -> None:
        self.deps, self.webhook_id, self.name = deps, webhook_id, secrets.token_hex(8)

    def work(self) -> None:
        try:
            with under_lock(self.deps, self._hold) as (_, hook):
                pass
            while hook and _is_due(hook) and (news := self._next(hook, feed_heads(self.deps))):
                hook = self._deliver(hook, news)
            with under_lock(self.deps, self._hold) as (tx, _):
                store.webhooks.hold_webhook(tx, self.webhook_id, self.name, 0)
        except FacegraphError as error:  # the lease runs out, and another courier goes on
            structlog.get_logger().warning("webhook put off", webhook=self.webhook_id, error=str(error))

    def _hold(self, tx: Tx) -> Webhook | None:
        seconds = self.deps.settings.webhook_seconds + self.deps.settings.lease_seconds
        return store.webhooks.hold_webhook(tx, self.webhook_id, self.name, seconds)

    def _next(self, hook: Webhook, heads: list[Head]) -> News | None:
        place = read_place(self.deps, hook.cursor, hook.sees)
        for name in behind(place, heads, hook.sees):
            head = next((head for head in heads if head.name == name), None)
            return news_of(self.deps, place, name, head, _ITEMS_A_MESSAGE, one_event=True)
        return None

    def _deliver(self, hook: Webhook, news: News) -> Webhook | None:
        """The webhook afterwards, or None if it is no longer this courier's."""
        deps, message = self.deps, message_for(news) if news.items else None
        changes: Document = {"cursor": write_place(deps, news.place)}
        attempt = None
        if message and (hook.events is None or message["type"] in hook.events):
            with under_lock(deps, self._hold) as (_, now):  # the read may have outlasted the lease, or a pause
                if not now or (now.cursor, now.enabled) != (hook.cursor, True):
                    return now
            started, message_id = time.monotonic(), self._message_id(hook, news)
            receiver = deps.keys.unseal(SEAL, now.sealed)
            outcome = send(deps.settings, receiver["url"], receiver["secret"], message_id, message)
            changes = _after_failure(now, outcome) if outcome.error else changes | {"failures": 0, "retry_at": None}
            changes["last_error"] = outcome.error
            attempt = {"message": message_id, "type": message["type"], "collection": news.collection}
            attempt |= {"delivered": not outcome.error, "status": outcome.status, "error": outcome.error}
            attempt |= {"seconds": round(time.monotonic() - started, 3), "cursor": hook.cursor}
        with under_lock(deps, self._hold) as (tx, now):
            if not now:
                return None
            if attempt:
                store.webhooks.log_delivery(tx, hook.id, attempt, _ATTEMPTS_LOGGED)
            return store.webhooks.change_webhook(tx, hook.id, changes) if now.replays == hook.replays else now

    def _message_id(self, hook: Webhook, news: News) -> str:
        """The same in every attempt. A replay has new ones, or the receiver would take its messages for repeats."""
        name, first = news.collection, news.items[0]
        mark = read_place(self.deps, hook.cursor, hook.sees).get(name) or news.place.get(name)
        event = (first["seq"], first["type"], first["id"]) if first["seq"] else (first["status"], mark)
        return f"msg_{self.deps.keys.digest(SEAL, ascii((hook.id, hook.replays, name, mark and mark[:2], event)))[:24]}"


def _is_due(hook: Webhook) -> bool:
    return hook.enabled and not (hook.retry_at and hook.retry_at > datetime.now(UTC))


def _after_failure(hook: Webhook, outcome: Outcome) -> Document:
    if outcome.status == _GONE:
        return {"enabled": False}
    seconds = max(2 ** min(hook.failures, 12) * random.uniform(0.8, 1), outcome.retry_after)
    retry_at = datetime.now(UTC) + timedelta(seconds=min(seconds, _LONGEST_WAIT_SECONDS))
    return {"failures": hook.failures + 1, "retry_at": retry_at}
