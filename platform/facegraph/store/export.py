"""A collection's faces and edges, by ranges of rows."""

from facegraph.store.graph import Tx
from facegraph.store.nodes import Face
from facegraph.store.queries import Record, many
from facegraph.values import Document


class Boxed(Record, frozen=True):
    """A face with a place in a photo."""

    identity: str | None
    box: list[float]
    media: str
    uris: list[str]
    width: int | None
    height: int | None


@many
def faces_in_rows(tx: Tx, collection: str, first: int, end: int) -> list[Face]: ...
@many
def edges_in_rows(
    tx: Tx, collection: str, first: int, end: int, rows: int
) -> list[tuple[str, str, float, int | None, bool | None]]: ...
@many
def boxes_in_rows(tx: Tx, collection: str, first: int, end: int) -> list[Boxed]: ...
@many
def sources_in_rows(tx: Tx, collection: str, first: int, end: int) -> list[tuple[int, Document]]: ...
