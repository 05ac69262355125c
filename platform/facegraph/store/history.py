"""Past memberships, and the change feed."""

from collections.abc import Sequence
from datetime import datetime

from facegraph.identities.kinds import Kind
from facegraph.store.graph import Tx
from facegraph.store.nodes import Face, Identity, Past
from facegraph.store.queries import Record, many, one
from facegraph.values import Document


class SharedPast(Past, frozen=True):
    faces: int
    some: list[str]  # of their ids


class Cause(Record, frozen=True):
    seq: int
    at: datetime | None = None
    kind: str | None = None
    cause: str | None = None
    decision: Kind | None = None
    by: str | None = None


class FeedEntry(Record, frozen=True):
    """One item of a change: an identity's id, a face's row, the id of an erased face, or a job with its outcome."""

    seq: int
    at: datetime
    kind: str
    cause: str | None
    place: int
    identity: str | None
    row: int | None
    erased: str | None
    job: str | None
    outcome: str | None


class Head(Record, frozen=True):
    """Where a collection's feed starts and ends."""

    name: str
    uid: str
    generation: str
    floor: int
    newest: int


class Current(Record, frozen=True):
    place: int
    identity: Identity | None
    face: Face | None


@many
def faces_as_of(tx: Tx, collection: str, identity: str, seq: int, after: str, limit: int) -> list[Face]: ...
@many
def sizes_as_of(tx: Tx, collection: str, identities: Sequence[str], seq: int) -> list[tuple[str, str | None, int]]: ...
@many
def identity_pasts(tx: Tx, collection: str, identity: str, some: int) -> list[SharedPast]: ...
@many
def identity_changes(tx: Tx, collection: str, identity: str) -> list[int]: ...
@many
def change_causes(tx: Tx, collection: str, seqs: Sequence[int]) -> list[Cause]: ...
@one
def run_before(tx: Tx, collection: str, seq: int) -> str | None: ...
@many
def moves_between(tx: Tx, collection: str, before: int, after: int) -> list[tuple[str | None, str | None, int]]: ...
@many
def faces_moved_between(tx: Tx, collection: str, before: int, after: int, last: str, limit: int) -> list[Document]: ...
@many
def faces_of_event(
    tx: Tx, collection: str, identity: str, first: int, last: int, after: str, limit: int
) -> list[Document]: ...
@many
def samples_between(
    tx: Tx, collection: str, identities: Sequence[str], before: int, after: int, some: int
) -> list[tuple[str, str, list[str]]]: ...
@one
def first_change_of(tx: Tx, collection: str, run: str, asked: int, published: int) -> int | None: ...
@many
def feed_entries(
    tx: Tx, collection: str, after: int, upto: int, skip: int, limit: int, with_jobs: bool
) -> list[FeedEntry]: ...
@one
def newest_change(tx: Tx, collection: str, upto: int) -> int | None: ...
@many
def feed_heads(tx: Tx) -> list[Head]: ...
@many
def feed_states(
    tx: Tx, collection: str, keys: Sequence[tuple[str | None, int | None, str | None]]
) -> list[Current]: ...
