"""Links between identities of two collections. A Link has two LinkEnds, each with some faces that it follows."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import StrEnum, auto

from typing_extensions import TypedDict

from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, many, stream, write
from facegraph.values import Document, chunks

_NOWHERE = "none"  # in place of the identity of an end whose faces are all set aside. Its link is not shown meanwhile


class LinkStatus(StrEnum):
    SUGGESTED = auto()
    CONFIRMED = auto()
    REJECTED = auto()


class End(TypedDict):
    collection: str
    uid: str
    identity: str
    rows: list[int]


class Side(Record, frozen=True):
    collection: str
    identity: str
    name: str | None
    size: int | None
    faces: list[str]  # a few


class Link(Record, frozen=True):
    id: str
    status: LinkStatus
    rank: float
    similarity: float | None  # this and `confidence`, only of one that a job suggested
    confidence: float | None
    by: str | None
    at: datetime
    sides: list[Side]  # in the order of the collections' names


class Whereabouts(Record, frozen=True):
    link: str
    identity: str  # that the end names
    homes: list[str | None]  # of its faces, the commonest identity first


@write
def create_links(tx: Tx, links: Sequence[tuple[Properties, Sequence[End]]]) -> None: ...
@write
def change_links(tx: Tx, links: Sequence[Properties]) -> None: ...
@write
def change_ends(tx: Tx, collection: str, ends: Sequence[Properties]) -> None: ...
@write
def erase_drawn(tx: Tx, ids: Sequence[str]) -> None: ...
@write
def draw_links(tx: Tx, ids: Sequence[str]) -> None: ...
@write
def delete_links(tx: Tx, ids: Sequence[str]) -> None: ...
@many
def describe_links(tx: Tx, ids: Sequence[str], faces: int) -> list[Link]: ...
@many
def link_page(
    tx: Tx, status: str, rank: float, id: str, among: Sequence[str], collection: str | None, limit: int
) -> list[str]: ...
@many
def links_of_identity(tx: Tx, collection: str, id: str) -> list[str]: ...
@many
def links_of_collection(tx: Tx, collection: str, limit: int) -> list[str]: ...
@many
def pairs_of_collection(tx: Tx, collection: str) -> list[tuple[str, LinkStatus, str, str, str]]: ...
@many
def collections_due(tx: Tx) -> list[str]: ...
@many
def whereabouts(tx: Tx, collection: str, ids: Sequence[str]) -> list[Whereabouts]: ...
@stream
def sampled_members(tx: Tx, collection: str, limit: int, faces: int) -> Iterator[tuple[str, list[int]]]: ...
@stream
def dump_links(tx: Tx) -> Iterator[tuple[Document, list[End]]]: ...


def follow_faces(tx: Tx, collection: Collection, ids: Sequence[str], *, swapped: bool = False) -> None:
    """Move the ends on these identities to where most of their faces are. `swapped` ones have new nodes."""
    for ends in _ends_on(tx, collection, ids):
        homes = [(end, next(iter(end.homes), None) or _NOWHERE) for end in ends]
        if moved := {end.link: home for end, home in homes if swapped or home != end.identity}:
            erase_drawn(tx, list(moved))
            change_ends(tx, collection.name, [{"link": link, "identity": home} for link, home in moved.items()])
            draw_links(tx, list(moved))


def drop_bereft(tx: Tx, collection: Collection, ids: Sequence[str]) -> None:
    """After an erasure. A link goes once its identity has none of its faces, and does not pass to whoever has some."""
    for ends in _ends_on(tx, collection, ids):
        remove(tx, [end.link for end in ends if end.identity not in [home or _NOWHERE for home in end.homes]])


def _ends_on(tx: Tx, collection: Collection, ids: Sequence[str]) -> Iterator[list[Whereabouts]]:
    if collection.has_links:
        yield from (whereabouts(tx, collection.name, some) for some in chunks([*ids, _NOWHERE]))


def delete_links_of(tx: Tx, collection: str, limit: int) -> int:
    remove(tx, ids := links_of_collection(tx, collection, limit))
    return len(ids)


def remove(tx: Tx, ids: Sequence[str]) -> None:
    if ids:
        erase_drawn(tx, ids)
        delete_links(tx, ids)
