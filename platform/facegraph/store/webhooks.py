"""Webhooks, and the log of what was sent to each."""

from datetime import datetime

from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, many, one, write
from facegraph.values import Document


class Webhook(Record, frozen=True):
    id: str
    sealed: bytes  # its `url` and `secret`
    events: list[str] | None = None  # None stands for all, as it does for the collections
    collections: list[str] | None = None
    enabled: bool
    by: str
    created_at: datetime
    cursor: str
    replays: int = 0
    failures: int = 0  # in a row
    retry_at: datetime | None = None
    last_error: str | None = None
    free: bool = False  # it is neither backing off nor in a courier's hands; known only from `all_webhooks`

    def sees(self, collection: str) -> bool:
        return self.collections is None or collection in self.collections


@one
def create_webhook(tx: Tx, id: str, properties: Properties) -> Webhook: ...
@many
def all_webhooks(tx: Tx) -> list[Webhook]: ...
@one
def lock_webhook(tx: Tx, id: str) -> Webhook | None: ...
@one
def change_webhook(tx: Tx, id: str, changes: Properties) -> Webhook: ...
@write
def delete_webhook(tx: Tx, id: str) -> None: ...
@one
def hold_webhook(tx: Tx, id: str, courier: str, seconds: float) -> Webhook | None: ...
@write
def log_delivery(tx: Tx, id: str, properties: Properties, keep: int) -> None: ...
@many
def deliveries_before(tx: Tx, id: str, before: int, limit: int) -> list[Document]: ...
