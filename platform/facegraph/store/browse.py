"""Lists of identities, and views of one. A row that is a Document goes to a page as it is."""

from collections.abc import Sequence

from pydantic import Json

from facegraph.identities.kinds import Kind
from facegraph.store.core import Key
from facegraph.store.graph import Tx
from facegraph.store.nodes import Face, Identity
from facegraph.store.queries import Record, many, one
from facegraph.values import Document


class Edge(Record, frozen=True):
    source: str
    target: str
    identity_id: str | None  # the target's
    similarity: float
    used: bool


class Holder(Record, frozen=True):
    id: str
    metadata: Json[Document]
    heir: str


class FaceCard(Record, frozen=True):
    face: Face
    name: str | None  # this and `size` are its identity's
    size: int | None
    vouched: bool
    media: Document | None


class IdentityCard(Record, frozen=True):
    identity: Document
    faces: list[tuple[str, int]]  # ids and rows


@one
def identity_origins(tx: Tx, collection: str, id: str) -> dict[str, list[str]]: ...
@many
def absorbed_descriptions(tx: Tx, collection: str, id: str, limit: int) -> list[Document]: ...
@many
def absorbed_with_metadata(tx: Tx, collection: str, ids: Sequence[str]) -> list[tuple[str, Identity]]: ...
@many
def metadata_holders(tx: Tx, collection: str, parts: Sequence[str]) -> list[Holder]: ...
@one
def identity_keys(tx: Tx, collection: str, ids: Sequence[str], key: str, min_size: int) -> list[Key]: ...
@many
def unnamed_identities(tx: Tx, collection: str, after: str, min_size: int, limit: int) -> list[Identity]: ...
@many
def unscored_identities(tx: Tx, collection: str, key: str, after: str, min_size: int, limit: int) -> list[Identity]: ...
@many
def least_certain_members(tx: Tx, collection: str, id: str, skip: int, limit: int) -> list[Document]: ...
@many
def identity_sightings(tx: Tx, collection: str, id: str, skip: int, limit: int) -> list[Document]: ...
@many
def identity_companions(tx: Tx, collection: str, id: str, skip: int, limit: int) -> list[Document]: ...
@many
def identity_lookalikes(tx: Tx, collection: str, id: str, skip: int, limit: int) -> list[Document]: ...
@many
def identity_days(tx: Tx, collection: str, id: str) -> list[Document]: ...
@many
def edges_from_faces(tx: Tx, collection: str, ids: Sequence[str]) -> list[Edge]: ...
@many
def face_cards(tx: Tx, collection: str, ids: Sequence[str], vouching: Sequence[Kind]) -> list[FaceCard]: ...
@many
def identity_cards(tx: Tx, collection: str, ids: Sequence[str], faces: int, sample: int) -> list[IdentityCard]: ...
@many
def faces_of_media(tx: Tx, collection: str, ids: Sequence[str], limit: int) -> list[str]: ...
@many
def kinds_of_ids(tx: Tx, collection: str, ids: Sequence[str]) -> list[tuple[str, str]]: ...
@many
def identity_names(tx: Tx, collection: str, ids: Sequence[str]) -> list[Document]: ...
@one
def nearest_rival(tx: Tx, collection: str, id: str, sample: int) -> Document | None: ...
@many
def count_by_size(tx: Tx, collection: str, ranges: Sequence[tuple[int, int]]) -> list[int]: ...
@one
def count_named(tx: Tx, collection: str) -> int: ...
