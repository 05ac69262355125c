"""The identities of the faces that are nearest a probe."""

from collections.abc import Sequence

from facegraph.store.graph import Tx
from facegraph.store.nodes import Face
from facegraph.store.queries import Record, many


class Hit(Record, frozen=True):
    collection: str
    probe: int
    id: str | None  # None for the faces that have no identity
    name: str | None
    size: int | None
    quality: float | None
    best: list[tuple[int, Face]]  # each with its place among the rows given


@many
def hits(tx: Tx, requests: Sequence[tuple[str, int, list[int]]], limit: int, best: int) -> list[Hit]: ...
