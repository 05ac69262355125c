"""Runs, what they read before they cluster, and their edges."""

from collections.abc import Sequence

from facegraph.identities.kinds import Kind
from facegraph.store.graph import Tx
from facegraph.store.jobs import Run
from facegraph.store.queries import Record, many, one, write

EdgeValues = tuple[float | None, int | None, bool | None]
"""Similarity, rank, and whether it is used."""

StoredEdge = tuple[int, int, float | None, int | None, bool | None]
"""The edge's own number, its target's node, and its values."""

NewEdges = tuple[int, int, list[int], list[float | None], list[int | None], list[bool | None]]
"""A face's node, its mark, and for its new edges: their targets' nodes, similarities, ranks and used flags."""


class Surveyed(Record, frozen=True):
    """Columns with an entry for each face, and "" or -1 where it has none."""

    rows: list[int]
    identities: list[str]
    marks: list[int]
    confidence: list[float]
    quality: list[float]
    earlier: list[str]  # empty unless it was asked for
    ties: list[tuple[int, str | None, str | None, list[str] | None]]  # for the few: cluster, anchor and former ids


@one
def label_run(tx: Tx, id: str) -> Run: ...
@many
def runs_before(tx: Tx, collection: str, before: int, limit: int) -> list[Run]: ...
@one
def any_unclustered(tx: Tx, collection: str, first: int) -> bool | None: ...
@one
def rows_between(tx: Tx, collection: str, start: int, end: int) -> list[int]: ...
@one
def ids_between(tx: Tx, collection: str, start: int, end: int) -> list[tuple[int, str]]: ...
@one
def photo_evidence(tx: Tx, collection: str, start: int, end: int) -> list[tuple[int, bool, int]]: ...
@one
def ignored_rows(tx: Tx, collection: str, kind: Kind = Kind.IGNORE) -> list[int]: ...
@many
def failed_shards(tx: Tx, collection: str, run: str, number: int) -> list[str]: ...
@write
def count_shard(tx: Tx, run: str | None, seconds: float) -> None: ...
@one
def survey_rows(tx: Tx, collection: str, start: int, end: int, as_of: int | None) -> Surveyed: ...
@one
def stale_ids(tx: Tx, collection: str) -> list[str]: ...
@many
def changes_since(tx: Tx, collection: str, seq: int) -> list[tuple[list[int], list[str]]]: ...
@many
def decisions_since(tx: Tx, collection: str, seq: int) -> list[tuple[list[int], list[str]]]: ...
@write
def clear_stale(tx: Tx, collection: str) -> None: ...
@one
def missized_identities(tx: Tx, collection: str) -> list[str]: ...
@one
def count_identities(tx: Tx, collection: str) -> int: ...
@one
def nodes_of_rows(tx: Tx, collection: str, rows: Sequence[int]) -> tuple[list[int], list[int]]: ...
@one
def edges_of_nodes(tx: Tx, nodes: Sequence[int]) -> list[tuple[int, list[StoredEdge]]]: ...
@write
def delete_edges(tx: Tx, edges: Sequence[int]) -> None: ...
@write
def alter_edges(tx: Tx, edges: Sequence[tuple[int, EdgeValues]]) -> None: ...
@write
def create_edges(tx: Tx, faces: Sequence[NewEdges]) -> None: ...
