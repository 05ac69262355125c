"""Nodes as a backup holds them: whole, and with no regard to what their properties mean."""

from collections.abc import Iterator, Sequence

from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, many, one, stream, write
from facegraph.values import Document

DumpedNode = tuple[str, list[str], Document, list[tuple[str, str, Document]]]
"""Its element id, labels and properties, and the type, end and properties of each relationship that starts at it."""


@stream
def dump_collection(tx: Tx, collection: str) -> Iterator[DumpedNode]: ...
@stream
def dump_audit(tx: Tx) -> Iterator[DumpedNode]: ...
@many
def dump_tokens(tx: Tx) -> list[Document]: ...
@one
def dump_head(tx: Tx, collection: str) -> Document: ...
@one
def dump_job(tx: Tx, id: str) -> Document: ...
@one
def load_nodes(tx: Tx, labels: Sequence[str], nodes: Sequence[Properties]) -> list[int]: ...
@write
def load_relationships(tx: Tx, type: str, items: Sequence[tuple[int, int, Properties]]) -> None: ...
@one
def store_in_use(tx: Tx) -> bool: ...
@one
def delete_access(tx: Tx, limit: int) -> int: ...
