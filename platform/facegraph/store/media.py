"""The records of photos and videos."""

from collections.abc import Sequence

from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, many, one, write


class Source(Record, frozen=True):
    """Where a face can be found again. All but the first two are None for one that came as an embedding."""

    row: int
    id: str
    sha256: str | None
    uris: list[str] | None
    box: list[float] | None
    time: float | None


@write
def record_media(tx: Tx, collection: str, media: Sequence[Properties]) -> None: ...
@one
def revisit_media(tx: Tx, collection: str, media: Sequence[Properties]) -> list[tuple[str, int, str]]: ...
@one
def move_media(tx: Tx, collection: str, moves: Sequence[Properties]) -> list[int]: ...
@many
def face_sources(tx: Tx, collection: str, rows: Sequence[int]) -> list[Source]: ...
@write
def unmark_edges(tx: Tx, collection: str, start: int, end: int) -> None: ...
