"""Spot checks. Each pair is a relationship between its two faces, and holds all that is said about them."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated, Any

from pydantic import Field, Json

from facegraph.accuracy.intervals import Frame
from facegraph.store.graph import Tx
from facegraph.store.nodes import Face
from facegraph.store.queries import Properties, Record, many, one, write


class Answer(StrEnum):
    SAME = auto()
    DIFFERENT = auto()
    UNSURE = auto()


class SpotCheck(Record, frozen=True):
    id: str
    seq: int
    by: str
    created_at: datetime
    key: str | None = None
    run: str | None = None
    epoch: Annotated[int, Field(alias="_epoch")]  # this and `edits`: the collection's, when the pairs were drawn
    edits: Annotated[int, Field(alias="_edits")]
    frames: Annotated[Json[list[Frame]], Field(alias="_frames")]  # one for each group
    firsts: Annotated[list[int], Field(alias="_firsts")]  # the row of each pair's first face, from the pair 1

    @property
    def rows(self) -> list[int]:
        return sorted(set(self.firsts))


class Pair(Record, frozen=True):
    number: int
    group: int
    value: str | None = None  # of the key, in that group. It is kept here so that it goes with the group's faces
    band: int
    times: int
    answer: Answer | None = None
    by: str | None = None


@one
def placed_faces(
    tx: Tx, collection: str, start: int, end: int, names: Sequence[str]
) -> tuple[list[int], list[str], list[Any]]: ...
@one
def find(tx: Tx, collection: str, id: str) -> SpotCheck | None: ...
@many
def of_collection(tx: Tx, collection: str) -> list[SpotCheck]: ...
@write
def create(
    tx: Tx, collection: str, id: str, properties: Properties, pairs: Sequence[tuple[int, int, Properties]]
) -> None: ...
@many
def pairs(tx: Tx, collection: str, id: str, rows: Sequence[int]) -> list[Pair]: ...
@many
def pair_faces(
    tx: Tx, collection: str, id: str, rows: Sequence[int], numbers: Sequence[int]
) -> list[tuple[int, Face, Face]]: ...
@write
def answer(tx: Tx, collection: str, id: str, answers: Sequence[tuple[int, int, Answer]], by: str) -> None: ...
@write
def delete(tx: Tx, collection: str, id: str, rows: Sequence[int]) -> None: ...
