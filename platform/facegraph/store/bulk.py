"""The record of a bulk call, by which it is undone."""

from datetime import datetime

from pydantic import Json
from typing_extensions import TypedDict

from facegraph.store.graph import Tx
from facegraph.store.queries import Record, one


class Done(TypedDict):
    """An item that changed something: it made a decision, or edited some identities."""

    index: int
    decision: str | None
    identities: list[str]


class Bulk(Record, frozen=True):
    id: str
    by: str
    at: datetime
    steps: Json[list[Done]]
    undone_by: str | None = None
    undone_at: datetime | None = None


@one
def create_bulk(tx: Tx, collection: str, id: str, by: str, steps: str) -> Bulk: ...
@one
def find_bulk(tx: Tx, collection: str, id: str) -> Bulk | None: ...
@one
def mark_undone(tx: Tx, collection: str, id: str, by: str) -> Bulk: ...
