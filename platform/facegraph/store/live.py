"""The faces that wait for an identity, and those near them."""

from collections.abc import Sequence
from dataclasses import dataclass

from facegraph.store.graph import Tx
from facegraph.store.queries import many, one, write

Links = tuple[int, list[int], list[float], list[bool]]
"""A row, and for its edges in order of rank: their targets' rows, their similarities, and whether each is used."""


@dataclass
class Candidate:
    row: int
    identity: str | None
    cluster: str | None
    weak: bool
    waiting: bool
    has_edges: bool
    has_past: bool  # a rejection may rest on it


@many
def unsettled_collections(tx: Tx) -> list[str]: ...
@many
def waiting_rows(tx: Tx, collection: str, limit: int) -> list[int]: ...
@one
def count_waiting(tx: Tx, collection: str) -> int: ...
@many
def candidates(tx: Tx, collection: str, rows: Sequence[int]) -> list[Candidate]: ...
@one
def companions(tx: Tx, collection: str, rows: Sequence[int]) -> list[tuple[int, int, str | None]]: ...
@one
def seed_identities(tx: Tx, collection: str, ids: Sequence[str], limit: int) -> list[tuple[str, int, list[int]]]: ...
@write
def link_faces(tx: Tx, collection: str, items: Sequence[Links]) -> None: ...
