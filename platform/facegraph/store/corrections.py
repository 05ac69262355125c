"""Decisions, and the faces that a name stands for."""

from collections.abc import Sequence
from datetime import datetime

from facegraph.identities.kinds import Kind
from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, many, one, write


class Verdict(Record, frozen=True):
    """A Decision node, without its faces."""

    id: str
    kind: Kind
    by: str
    at: datetime
    note: str | None = None
    identities: list[str]
    moved: int | None = None
    undone: bool
    undone_by: str | None = None
    undone_at: datetime | None = None
    seq: int


class Described(Record, frozen=True):
    decision: Verdict
    sides: tuple[list[str], list[str]]
    sizes: tuple[int, int]
    homes: tuple[list[str], list[str]]
    overruled_by: list[str]


class Like(Record, frozen=True):
    id: str
    by: str
    original: str  # the first of those that said this
    sides: list[list[int]]


class Undone(Record, frozen=True):
    first: list[int]
    second: list[int]
    restored: list[str]  # the decisions that it had overruled
    restored_rows: list[int]


class Leaver(Record, frozen=True):
    size: int  # of its identity
    confidence: float | None
    cluster: str
    returning: str | None


@write
def create_decision(tx: Tx, collection: str, stamp: Properties, sides: Sequence[Sequence[int]]) -> None: ...
@write
def keep_apart_from(tx: Tx, collection: str, id: str) -> None: ...
@write
def release_bindings(tx: Tx, collection: str, id: str, released: Sequence[tuple[str, list[int]]]) -> None: ...
@one
def undo_decision(tx: Tx, collection: str, id: str, by: str, seq: int) -> Undone: ...
@write
def set_ignored(tx: Tx, collection: str, rows: Sequence[int], ignored: bool | None) -> None: ...
@many
def like_decisions(tx: Tx, collection: str, kind: Kind, rows: Sequence[int]) -> list[Like]: ...
@many
def ties_of_face(tx: Tx, collection: str, row: int, identity: str, kinds: Sequence[Kind]) -> list[str]: ...
@one
def face_to_reject(tx: Tx, collection: str, row: int, identity: str) -> Leaver | None: ...
@many
def describe_decisions(tx: Tx, collection: str, ids: Sequence[str], shown: int) -> list[Described]: ...
@many
def decisions_before(tx: Tx, collection: str, before: int, limit: int) -> list[str]: ...
@many
def decisions_on_rows(tx: Tx, collection: str, rows: Sequence[int], before: int, limit: int) -> list[str]: ...
@write
def set_anchors(tx: Tx, collection: str, id: str) -> None: ...
@write
def drop_anchors(tx: Tx, collection: str, id: str) -> None: ...
