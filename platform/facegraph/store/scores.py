"""The identities whose scores and used edges are out of date."""

from collections.abc import Sequence
from typing import NamedTuple

from facegraph.identities.kinds import Kind
from facegraph.store.graph import Tx
from facegraph.store.nodes import Identity
from facegraph.store.queries import many, one, write

Connection = tuple[int, int, float | None, bool]
"""Two rows, their similarity, and whether the edge between them is used."""


class Member(NamedTuple):
    row: int
    confidence: float
    identity_quality: float | None
    vouched: bool
    used: list[int]  # the rows that its used edges lead to


@many
def stale_identities(tx: Tx, collection: str, limit: int) -> list[Identity]: ...
@one
def members_to_rescore(
    tx: Tx, collection: str, ids: Sequence[str], vouching: Sequence[Kind]
) -> list[tuple[str, list[Member]]]: ...
@one
def identities_of_rows(tx: Tx, collection: str, rows: Sequence[int]) -> list[tuple[int, str]]: ...
@many
def freshen_identities(tx: Tx, collection: str, versions: Sequence[tuple[str, int]]) -> list[str]: ...
@write
def connect_faces(tx: Tx, collection: str, items: Sequence[Connection]) -> None: ...
