"""Faces as an import of names needs them, and the names and decisions that it writes."""

from collections.abc import Sequence

from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, many, one, write


class Seen(Record, frozen=True):
    """A face, and where it was seen if that is known."""

    id: str
    row: int
    name: str | None  # of its identity
    anchored: bool  # it was there when that name was given
    given: str | None  # a digest of the name that an import last gave it
    weak: bool
    media: str | None
    uri: str | None
    kind: str | None
    size: tuple[int | None, int | None]
    box: list[float] | None
    moment: int | float | None  # within a media item, equal for faces that were in view together


@many
def seen_faces(tx: Tx, collection: str, ids: Sequence[str], media: Sequence[str]) -> list[Seen]: ...
@one
def given_names(tx: Tx, collection: str, rows: Sequence[int]) -> list[tuple[int, str | None]]: ...
@many
def named_people(tx: Tx, collection: str) -> list[tuple[str, int]]: ...
@many
def named_anchors(tx: Tx, collection: str) -> list[tuple[str, list[int]]]: ...
@write
def set_names(tx: Tx, collection: str, names: Sequence[tuple[str, str]]) -> None: ...
@write
def anchor_faces(tx: Tx, collection: str, items: Sequence[tuple[int, str | None, str | None]]) -> None: ...
@write
def create_decisions(tx: Tx, collection: str, items: Sequence[Properties]) -> None: ...
@write
def sign_change(tx: Tx, collection: str, seq: int, by: str) -> None: ...
