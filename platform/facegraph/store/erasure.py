"""Finding what is to be erased, and deleting it a bounded part at a time."""

from collections.abc import Sequence

from facegraph.identities.lineage import Status
from facegraph.store.graph import Tx
from facegraph.store.queries import Record, many, one, write


class Deleted(Record, frozen=True):
    faces: list[str]
    identities: list[str]
    media: list[str]
    described: list[str]


@one
def ids_of_rows(tx: Tx, collection: str, rows: Sequence[int], earlier: bool = False) -> list[tuple[int, str]]: ...
@one
def media_rows(tx: Tx, collection: str, id: str) -> list[int]: ...
@many
def media_ids(tx: Tx, collection: str) -> list[str]: ...
@one
def expired_rows(tx: Tx, collection: str, seconds: float, limit: int) -> list[int]: ...
@many
def described_identities(tx: Tx, collection: str, statuses: Sequence[Status]) -> list[str]: ...
@one
def unlink_faces(tx: Tx, collection: str, rows: Sequence[int], limit: int) -> tuple[int, int]: ...
@one
def delete_faces(tx: Tx, collection: str, rows: Sequence[int]) -> Deleted: ...
@one
def delete_media(tx: Tx, collection: str, ids: Sequence[str], named: Sequence[str]) -> tuple[list[str], int]: ...
@write
def delete_receipts(tx: Tx, collection: str) -> None: ...
@write
def delete_jobs(tx: Tx, collection: str) -> None: ...
@one
def delete_from_collection(tx: Tx, collection: str, limit: int) -> dict[str, int]: ...
@write
def delete_collection(tx: Tx, collection: str) -> None: ...
