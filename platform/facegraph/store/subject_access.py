"""All that the graph holds about one identity, in the driver's own types."""

from collections.abc import Iterator, Sequence

from facegraph.store.graph import Tx
from facegraph.store.queries import one, stream
from facegraph.values import Document


@stream
def held_on_identity(tx: Tx, collection: str, id: str) -> Iterator[Document]: ...
@stream
def held_on_faces(tx: Tx, collection: str, rows: Sequence[int]) -> Iterator[Document]: ...
@one
def reach_of_rows(tx: Tx, collection: str, rows: Sequence[int]) -> Document: ...
