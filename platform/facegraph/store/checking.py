"""What the graph holds, read with no trust in it, and the writes that mend it. A node goes by its element id."""

from collections.abc import Sequence
from typing import NamedTuple

from facegraph.store.graph import Tx
from facegraph.store.queries import many, one, write


class SurveyedFace(NamedTuple):
    node: str
    row: int
    id: str
    identity: str | None
    member_of: list[str]  # nodes
    was_placed: bool
    identity_quality: float | None  # None also if its confidence is no number from 0 to 1
    mark: int | None


class SurveyedIdentity(NamedTuple):
    node: str
    id: str
    status: str | None
    size: int | None
    quality: float | None
    stale: bool
    members: int
    merged_into: str | None
    heirs: list[object]


SurveyedEdge = tuple[int, float, int, int]
"""Its target's row, or -1 if that is no face of the collection. Then similarity, rank, and 1 if it is used."""


@one
def survey_faces(tx: Tx, collection: str, start: int, end: int) -> list[tuple[SurveyedFace, list[SurveyedEdge]]]: ...
@one
def survey_stray_faces(tx: Tx, collection: str, rows: int) -> list[tuple[str, str]]: ...
@one
def survey_identities(tx: Tx, collection: str, after: str, limit: int) -> list[SurveyedIdentity]: ...
@many
def homeless_nodes(tx: Tx) -> list[tuple[str, int]]: ...
@write
def delete_nodes(tx: Tx, nodes: Sequence[str]) -> None: ...
@write
def drop_edges_of_nodes(tx: Tx, nodes: Sequence[str]) -> None: ...
@write
def mend_confidence(tx: Tx, nodes: Sequence[str]) -> None: ...
@write
def mend_members(tx: Tx, collection: str, items: Sequence[tuple[str, str | None]], seq: int) -> None: ...
@write
def mend_identities(tx: Tx, collection: str, ids: Sequence[str]) -> None: ...
