"""A collection's faces and edges, by ranges of rows."""

from facegraph.store.graph import Tx
from facegraph.store.nodes import Face
from facegraph.store.queries import many


@many
def faces_in_rows(tx: Tx, collection: str, first: int, end: int) -> list[Face]: ...
@many
def edges_in_rows(
    tx: Tx, collection: str, first: int, end: int, rows: int
) -> list[tuple[str, str, float, int | None, bool | None]]: ...
