"""The network of people: what it is built from, writing it, and reading it."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import Json

from facegraph.store.graph import Tx
from facegraph.store.jobs import Window
from facegraph.store.queries import Record, many, one, write

NewLink = tuple[str, int, float, int | None, int | None]
"""Its other end, count and weight, and its first and last time in milliseconds."""

NewPerson = tuple[str, int | None, float | None, int | None, list[NewLink] | None]
"""An identity's id, community, bridging and mark, and the links that start at it, or None to leave those."""


class Built(Record, frozen=True):
    """What the Collection node says of its network."""

    run: str | None
    built_at: datetime
    start: str | None
    end: str | None
    people: int
    links: int
    communities: int
    crowds_left_out: int
    exact: bool
    complete: bool  # not while it is written, nor between an erasure and the build that follows
    seq: int  # the collection's, when its faces were read
    epoch: int

    @property
    def window(self) -> Window:
        return Window(self.start, self.end)


class Seen(Record, frozen=True):
    """Columns with an entry for each face, and "" or NaN where it has none."""

    rows: list[int]
    identities: list[str]
    media: list[str]
    times: list[float]


class Person(Record, frozen=True):
    id: str
    name: str | None
    size: int
    community: int
    bridging: float
    links: int


class Link(Record, frozen=True):
    source: str
    source_name: str | None
    target: str
    target_name: str | None
    count: int
    weight: float
    first: datetime | None
    last: datetime | None


class Shared(Record, frozen=True):
    id: str
    uri: str | None
    kind: str | None
    taken_at: datetime | None
    utc_offset: int | None
    place: str | None
    latitude: float | None
    longitude: float | None
    faces: list[str]


@one
def built(tx: Tx, collection: str) -> Json[Built] | None: ...
@one
def last_error(tx: Tx, collection: str) -> str | None: ...
@one
def run_waits(tx: Tx, collection: str) -> bool: ...
@one
def seen_in_rows(tx: Tx, collection: str, first: int, last: int, start: str | None, end: str | None) -> Seen: ...
@one
def written(
    tx: Tx, collection: str, after: str, limit: int
) -> tuple[str | None, list[tuple[str, int | None, float | None, int | None, int]]]: ...
@write
def write_people(tx: Tx, collection: str, people: Sequence[NewPerson]) -> None: ...
@one
def unlink_people(tx: Tx, collection: str, rows: Sequence[int], also: Sequence[str], seq: int, limit: int) -> int: ...
@many
def people(tx: Tx, collection: str, community: int | None, skip: int, limit: int) -> list[Person]: ...
@many
def people_by_id(tx: Tx, collection: str, after: str, limit: int) -> list[Person]: ...
@many
def people_among(tx: Tx, collection: str, ids: Sequence[str]) -> list[Person]: ...
@many
def communities(tx: Tx, collection: str, skip: int, limit: int) -> list[tuple[int, int, list[str]]]: ...
@many
def all_links(tx: Tx, collection: str, source: str, target: str, limit: int) -> list[Link]: ...
@many
def links_of(tx: Tx, collection: str, id: str, skip: int, limit: int) -> list[Link]: ...
@many
def links_among(tx: Tx, collection: str, ids: Sequence[str], limit: int) -> list[Link]: ...
@many
def shared_media(
    tx: Tx, collection: str, first: str, second: str, start: str | None, end: str | None, skip: int, limit: int
) -> list[Shared]: ...
