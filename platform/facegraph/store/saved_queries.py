"""The queries that analysts have saved. They belong to no collection."""

from datetime import datetime

from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, many, one, write


class SavedQuery(Record, frozen=True):
    name: str
    description: str
    query: str
    by: str
    saved_at: datetime
    version: int


@one
def find(tx: Tx, name: str) -> SavedQuery | None: ...
@many
def page(tx: Tx, after: str, limit: int) -> list[SavedQuery]: ...
@one
def lock(tx: Tx, name: str) -> tuple[int, int]: ...
@one
def save(tx: Tx, name: str, properties: Properties) -> SavedQuery: ...
@write
def delete(tx: Tx, name: str) -> None: ...
