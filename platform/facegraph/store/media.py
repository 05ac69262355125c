"""The records of photos and videos."""

from collections.abc import Sequence
from datetime import date, datetime

from pydantic import Json

from facegraph.store.faces import Sighting
from facegraph.store.graph import Tx
from facegraph.store.nodes import Media
from facegraph.store.queries import Properties, Record, many, one, write
from facegraph.values import Document


class Source(Record, frozen=True):
    """Where a face can be found again. All but the first two are None for one that came as an embedding."""

    row: int
    id: str
    sha256: str | None
    retagged: str | None
    uris: list[str] | None
    box: list[float] | None
    time: float | None


class Filed(Record, frozen=True):
    """An imported or uploaded file, as a sync needs to know it."""

    id: str  # the hash that it had at first
    retagged: str | None  # its hash since its tags were last edited
    uris: list[str]  # the one in use first
    left: list[str]  # those of them where it no longer is, whatever lies there now
    stamps: Json[dict[str, str]]  # by path, as of the last time that it was read there
    kind: str
    width: int
    height: int
    found: int  # faces
    faces: int  # those that have not been erased since
    finder: str  # what would find the same faces in it again
    missing: bool
    replaced_by: str | None  # the file that has taken its last path

    @property
    def paths(self) -> list[str]:
        return [uri for uri in self.uris if uri not in self.left]

    @property
    def hashes(self) -> set[str]:
        return {self.id, self.retagged or self.id}


class Seen(Sighting, frozen=True):
    media: str


@write
def record_media(tx: Tx, collection: str, media: Sequence[Properties]) -> None: ...
@many
def filed(tx: Tx, collection: str, hashes: Sequence[str]) -> list[Filed]: ...
@many
def filed_under(tx: Tx, collection: str, path: str, prefix: str, after: str, limit: int) -> list[Filed]: ...
@one
def refile(tx: Tx, collection: str, items: Sequence[Properties]) -> list[int]: ...
@write
def mark_missing(tx: Tx, collection: str, ids: Sequence[str]) -> None: ...
@many
def faces_in(tx: Tx, collection: str, ids: Sequence[str]) -> list[Seen]: ...
@many
def face_sources(tx: Tx, collection: str, rows: Sequence[int]) -> list[Source]: ...
@write
def unmark_edges(tx: Tx, collection: str, start: int, end: int) -> None: ...
@many
def media_page(
    tx: Tx,
    collection: str,
    after: str,
    limit: int,
    taken_from: datetime | None,
    taken_before: datetime | None,
    kind: str | None,
    pattern: str | None,
    min_faces: int,
    max_faces: int | None,
) -> list[Media]: ...
@many
def newest_media(
    tx: Tx,
    collection: str,
    at: str,
    id: str,
    days: Sequence[date],
    kind: str | None,
    pattern: str | None,
    faces: bool | None,
    limit: int,
) -> list[tuple[str, str]]: ...
@many
def undated_media(
    tx: Tx, collection: str, id: str, kind: str | None, pattern: str | None, faces: bool | None, limit: int
) -> list[str]: ...
@many
def media_showing(tx: Tx, collection: str, identities: Sequence[str], skip: int, limit: int) -> list[str]: ...
@many
def media_cards(tx: Tx, collection: str, ids: Sequence[str]) -> list[Document]: ...
