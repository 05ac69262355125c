"""What settles a question, and what joins or parts two faces."""

from collections.abc import Sequence

from facegraph.identities.kinds import Kind
from facegraph.store.corrections import Verdict
from facegraph.store.graph import Tx
from facegraph.store.nodes import Face, Identity
from facegraph.store.queries import Record, many, one


class Questioned(Record, frozen=True):
    face: Face
    identity: Identity
    bound: bool


class Linked(Record, frozen=True):
    id: str
    row: int
    edges: list[tuple[int, float]]


class Bond(Record, frozen=True):
    decision: Verdict
    first: list[int]
    second: list[int]


@many
def decided_sides(tx: Tx, collection: str, kinds: Sequence[Kind]) -> list[tuple[list[str], list[str]]]: ...
@many
def review_faces(tx: Tx, collection: str, rows: Sequence[int], kinds: Sequence[Kind]) -> list[Questioned]: ...
@one
def journey_ends(
    tx: Tx, collection: str, rows: Sequence[int], same: Kind = Kind.SAME
) -> tuple[list[list[float]], bool]: ...
@many
def identity_used_edges(tx: Tx, collection: str, identity: str, rows: int) -> list[Linked]: ...
@many
def identity_bindings(tx: Tx, collection: str, identity: str, kinds: Sequence[Kind]) -> list[Bond]: ...
@many
def decisions_between(
    tx: Tx,
    collection: str,
    identities: Sequence[str | None],
    faces: Sequence[str],
    kinds: Sequence[Kind],
    ignoring: Kind = Kind.IGNORE,
) -> list[Verdict]: ...
