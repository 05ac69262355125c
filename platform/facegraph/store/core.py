"""Collections, the two traces of a change, and finding one node."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import PlainValidator

from facegraph.limits import MAX_NAME_LENGTH
from facegraph.store.collection import Collection, Phase
from facegraph.store.graph import Tx
from facegraph.store.nodes import Face, Identity, Media
from facegraph.store.queries import Properties, as_properties, many, one, write

Stored = Annotated[Collection, PlainValidator(Collection.of)]


@many
def all_collections(tx: Tx) -> list[Stored]: ...
@one
def find_collection(tx: Tx, collection: str) -> Stored | None: ...
@one
def lock_collection(tx: Tx, collection: str) -> Stored | None: ...
@one
def reading_point(tx: Tx, collection: str) -> tuple[int, int, Stored | None]: ...
@one
def resting_points(tx: Tx, collections: Sequence[str]) -> list[tuple[str, object]]: ...
@one
def begin_landing(tx: Tx, collection: str) -> int: ...
@write
def end_landing(tx: Tx, collection: str, number: int) -> None: ...
@one
def create_collection(tx: Tx, collection: str, properties: Properties) -> Stored: ...
@write
def set_collection(tx: Tx, collection: str, changes: Properties) -> None: ...
@write
def record_audit(tx: Tx, events: Sequence[tuple[str, bytes]]) -> None: ...
@write
def record_audit_once(tx: Tx, events: Sequence[tuple[str, bytes]]) -> None: ...
@write
def record_change(
    tx: Tx, collection: str, seq: int, kind: str, cause: str | None, by: str | None, lists: Properties
) -> None: ...
@one
def face_by_id(tx: Tx, collection: str, id: str) -> Face | None: ...
@one
def media_by_id(tx: Tx, collection: str, id: str) -> Media | None: ...
@one
def identity_by_id(tx: Tx, collection: str, id: str) -> Identity | None: ...
@many
def identities_by_ids(tx: Tx, collection: str, ids: Sequence[str]) -> list[Identity]: ...
@many
def identities_starting(tx: Tx, collection: str, start: str, limit: int) -> list[str]: ...
@one
def member_rows(tx: Tx, collection: str, id: str) -> list[int]: ...
@many
def member_page(tx: Tx, collection: str, id: str, after: str, limit: int) -> list[Face]: ...
@many
def member_page_by_links(tx: Tx, collection: str, id: str, after: str, limit: int) -> list[Face]: ...
@many
def member_page_by_walking(tx: Tx, collection: str, id: str, after: str, limit: int) -> list[Face]: ...
@many
def media_called(tx: Tx, collection: str, whole: list[str], ending: str, limit: int) -> list[tuple[str, str]]: ...
@write
def edit_identity(tx: Tx, collection: str, id: str, changes: Properties) -> None: ...


Key = tuple[str | int | float | None, str]
"""An identity's value of some property, and its id."""

LAST_TEXT = "\U0010ffff" * (MAX_NAME_LENGTH + 1)


@one
def large_identity_keys(tx: Tx, collection: str, key: str, min_size: int, limit: int) -> list[Key]: ...
@one
def named_identity_keys(
    tx: Tx,
    collection: str,
    key: str = "name",
    min_size: int = 1,
    exact: str | None = None,
    pattern: str | None = None,
    first: str = "",
    last: str = LAST_TEXT,
) -> list[Key]: ...


def members(tx: Tx, collection: Collection, identity: Identity, after: str, limit: int) -> list[Face]:
    """A page of an identity's faces, in the order of their ids."""
    query = member_page
    if collection.switching:
        query = member_page_by_walking if (identity.size or 0) ** 2 > limit * collection.faces else member_page_by_links
    return query(tx, collection.name, identity.id, after, limit)


def update_collection(tx: Tx, collection: Collection, **changes: object) -> None:
    set_collection(tx, collection.name, as_properties(changes))


def set_phase(tx: Tx, collection: Collection, phase: Phase, run: str) -> None:
    set_collection(tx, collection.name, phase.flags(run))
