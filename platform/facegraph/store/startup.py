"""The Store node, and what an upgrade reads."""

from collections.abc import Sequence
from datetime import datetime
from typing import NotRequired

from pydantic import Json
from typing_extensions import TypedDict

from facegraph.errors import Unavailable
from facegraph.store.graph import Tx
from facegraph.store.nodes import Face
from facegraph.store.queries import Properties, Record, many, one, write

NOT_SET_UP = "The store is not set up for this release. Run `facegraph up` or `facegraph migrate`."


class BackupRule(TypedDict):
    folder: str  # or a bucket
    cron: str
    timezone: str
    keep: int
    recipients: NotRequired[list[str]]


class Stamp(Record, frozen=True):
    id: str
    format: int
    key_check: str
    restoring: bool = False
    restored: list[str] = []  # the collections that a restore under way has begun
    backup_rule: Json[BackupRule] | None = None
    backup_since: datetime | None = None  # when the rule was set
    backup_due_at: datetime | None = None
    backup_last_at: datetime | None = None
    backup_last_file: str | None = None
    backup_last_error: str | None = None
    backup_ledger_error: str | None = None
    ledger_places: list[str] = []  # where a backup by hand has left a copy of the ledger
    upgrade_backup: str | None = None
    upgrade_backup_until: datetime | None = None
    resealing: bool = False  # a rotation of the key has yet to encrypt everything again


@one
def read_stamp(tx: Tx) -> Stamp | None: ...
@one
def lock_store(tx: Tx) -> Stamp: ...
@one
def stored_format(tx: Tx) -> int | None: ...
@one
def stamp_store(tx: Tx, id: str, format: int, key_check: str) -> Stamp: ...
@write
def update_store(tx: Tx, changes: Properties) -> None: ...
@many
def having_rows(tx: Tx, items: Sequence[tuple[str, int]]) -> list[str]: ...
@many
def last_faces(tx: Tx, collection: str, ids: Sequence[str]) -> list[tuple[str, int]]: ...
@many
def unnumbered_faces(tx: Tx, collection: str, start: int, end: int) -> list[Face]: ...
@write
def number_photos(tx: Tx, collection: str, photos: Sequence[tuple[int, int]]) -> None: ...


def stamp_of(tx: Tx) -> Stamp:
    if not (stamp := read_stamp(tx)):
        raise Unavailable(NOT_SET_UP)
    return stamp
