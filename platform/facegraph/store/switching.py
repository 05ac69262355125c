"""Twins of identities, which no read sees: a run gives them their faces, and then swaps them in."""

from collections.abc import Sequence

from facegraph.store.graph import Tx
from facegraph.store.membership import Joining
from facegraph.store.queries import many, one, write


@many
def members_of(tx: Tx, collection: str, ids: Sequence[str]) -> list[tuple[str, list[int]]]: ...
@write
def create_twins(tx: Tx, collection: str, items: Sequence[tuple[str, object]]) -> None: ...
@write
def join_twins(tx: Tx, collection: str, items: Sequence[Joining], seq: int) -> None: ...
@write
def link_twins(tx: Tx, collection: str, items: Sequence[tuple[str, list[int]]]) -> None: ...
@write
def swap_twins(tx: Tx, collection: str, ids: Sequence[str]) -> None: ...
@one
def drop_unseen(tx: Tx, collection: str, limit: int) -> int: ...
