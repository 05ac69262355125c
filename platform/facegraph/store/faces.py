"""Creating, finding and editing faces, and where they were seen."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from facegraph.store.graph import Tx
from facegraph.store.nodes import Face
from facegraph.store.queries import Properties, Record, many, one, write


class Appearance(TypedDict):
    """What a face's metadata says of the photo or video that it comes from."""

    media: str
    uri: str | None  # None for a sighting: a time or a place with no photo
    taken_at: str | None  # in UTC
    utc_offset: int | None
    place: str | None
    location: list[float] | None
    time: float | None
    box: list[float] | None


class PlacedAppearance(Appearance):
    row: int


class Batch(TypedDict):
    """The faces of one transaction. A large import keeps its batches as JSON, which is part of the stored format."""

    first_row: int
    ids: list[str]
    properties: list[Properties]  # empty if no face has any
    appearances: list[PlacedAppearance]
    live: bool


class Sighting(Record, frozen=True):
    face: Face
    box: list[float] | None = None
    time: float | None = None


class Neighbour(Record, frozen=True):
    face: Face
    similarity: float | None
    rank: int | None
    used: bool | None


@one
def known_faces(tx: Tx, collection: str, ids: Sequence[str], whole: bool) -> list[tuple[str, int, Face | None]]: ...
@write
def create_faces(tx: Tx, collection: str, first_row: int, ids: Sequence[str]) -> None: ...
@write
def create_described_faces(
    tx: Tx, collection: str, first_row: int, ids: Sequence[str], properties: Sequence[Properties]
) -> None: ...
@write
def create_appearances(tx: Tx, collection: str, appearances: Sequence[PlacedAppearance]) -> None: ...
@one
def complete_appearances(tx: Tx, collection: str, appearances: Sequence[PlacedAppearance]) -> list[int]: ...
@write
def drop_appearance(tx: Tx, collection: str, id: str, media: str | None) -> None: ...
@write
def edit_face(tx: Tx, collection: str, id: str, changes: Properties) -> None: ...
@write
def edit_media(tx: Tx, collection: str, id: str, changes: Properties) -> None: ...
@many
def face_page(tx: Tx, collection: str, filters: Sequence[Properties], after: int, limit: int) -> list[Face]: ...
@one
def media_face_page(
    tx: Tx, collection: str, id: str, filters: Sequence[Properties], after: int, limit: int
) -> list[Sighting] | None: ...
@many
def neighbour_page(tx: Tx, collection: str, id: str, skip: int, limit: int) -> list[Neighbour]: ...
@one
def live_states(tx: Tx, collection: str, ids: Sequence[str]) -> list[tuple[str, str | None, float | None, bool]]: ...


def placed(seen: Appearance, row: int) -> PlacedAppearance:
    return {**seen, "row": row}
