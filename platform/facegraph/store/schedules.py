"""Schedules, and the one rule for when one is due."""

from datetime import datetime

from pydantic import Json

from facegraph.store.graph import Tx
from facegraph.store.jobs import Watch
from facegraph.store.queries import Properties, Record, many, one, write


class Schedule(Record, frozen=True):
    id: str
    cron: str | None = None
    timezone: str
    after_faces: int | None = None
    full: bool = False
    network: bool = False  # built after each run
    sync: Json[Watch] | None = None  # before each run
    enabled: bool
    due_at: datetime | None = None  # by the cron line
    last_at: datetime | None = None
    last_outcome: str | None = None
    last_reason: str | None = None
    last_run: str | None = None
    last_sync: str | None = None
    by: str
    created_at: datetime
    version: int


class Due(Record, frozen=True):
    collection: str
    id: str
    due_at: datetime


@one
def find(tx: Tx, collection: str, id: str) -> Schedule | None: ...
@many
def of_collection(tx: Tx, collection: str, after: str = "") -> list[Schedule]: ...
@one
def save(tx: Tx, collection: str, id: str, changes: Properties) -> Schedule: ...
@write
def delete(tx: Tx, collection: str, id: str) -> None: ...
@many
def due(tx: Tx, by: datetime) -> list[Due]: ...
