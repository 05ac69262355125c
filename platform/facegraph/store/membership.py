"""Who is in which identity: reading it, and the steps that change it."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from facegraph.identities.kinds import Kind
from facegraph.identities.lineage import Status
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, many, one, write

FaceState = tuple[int, str | None, str | None, str | None, list[str] | None, float | None]
"""Row, identity, cluster, anchor, former identities, and confidence."""

Joining = tuple[str, list[int], list[float | None]]
"""An identity, the rows of the faces that join it, and their confidences."""

FaceScore = tuple[int, str, float, float]
"""A row, the identity that it was scored in, its confidence, and that identity's quality."""


class Retirement(TypedDict):
    id: str
    status: Status
    heir: str | None
    successors: Sequence[str] | None


class Step(TypedDict, total=False):
    """The items of one transaction. A journal keeps steps as JSON, so these names are part of the stored format."""

    create_identities: Sequence[Properties]  # `id`, `size`, and any measures
    revise_identities: Sequence[Properties]
    leave_identities: Sequence[int]
    join_identities: Sequence[Joining]
    set_clusters: Sequence[tuple[int, str | None]]
    remember_faces: Sequence[tuple[str, int]]
    forget_descriptions: Sequence[str]
    retire_identities: Sequence[Retirement]
    record_splits: Sequence[tuple[str, str]]
    score_identities: Sequence[Properties]
    score_faces: Sequence[FaceScore]
    mark_stale: Sequence[str]


class Binding(Record, frozen=True):
    """A standing decision, with the rows on each side."""

    id: str
    kind: Kind
    seq: int
    identities: list[str]
    first: list[int]
    second: list[int]
    open: bool  # its second side is all who were in its identity at `seq`, less the `released`
    released: list[int]


@one
def state_of_faces(tx: Tx, collection: str, rows: Sequence[int]) -> list[FaceState]: ...
@one
def state_of_identities(tx: Tx, collection: str, ids: Sequence[str], clusters: Sequence[str]) -> list[FaceState]: ...
@one
def active_measures(
    tx: Tx, collection: str, ids: Sequence[str], names: Sequence[str]
) -> list[tuple[str, list[int | float | None]]]: ...
@many
def standing_decisions(tx: Tx, collection: str) -> list[Binding]: ...
@many
def decisions_binding(tx: Tx, collection: str, rows: Sequence[int]) -> list[Binding]: ...
@one
def membership_spans(tx: Tx, collection: str, id: str, seq: int) -> list[tuple[int, int, int]]: ...
@write
def create_identities(tx: Tx, collection: str, items: Sequence[Properties], seq: int) -> None: ...
@write
def revise_identities(tx: Tx, collection: str, items: Sequence[Properties]) -> None: ...
@write
def leave_identities(
    tx: Tx, collection: str, items: Sequence[int], seq: int, floor: int, unlink: bool = True
) -> None: ...
@write
def join_identities(tx: Tx, collection: str, items: Sequence[Joining], seq: int) -> None: ...
@write
def set_clusters(tx: Tx, collection: str, items: Sequence[tuple[int, str | None]]) -> None: ...
@write
def remember_faces(tx: Tx, collection: str, items: Sequence[tuple[str, int]]) -> None: ...
@many
def forget_descriptions(tx: Tx, collection: str, items: Sequence[str]) -> list[str]: ...
@write
def retire_identities(tx: Tx, collection: str, items: Sequence[Retirement], cause: str | None) -> None: ...
@write
def record_splits(tx: Tx, collection: str, items: Sequence[tuple[str, str]], cause: str | None) -> None: ...
@write
def score_identities(tx: Tx, collection: str, items: Sequence[Properties]) -> None: ...
@write
def score_faces(tx: Tx, collection: str, items: Sequence[FaceScore]) -> None: ...
@write
def cut_crossing_edges(tx: Tx, collection: str, rows: Sequence[int]) -> None: ...
@write
def mark_stale(tx: Tx, collection: str, ids: Sequence[str]) -> None: ...
@write
def mark_waiting(tx: Tx, collection: str, rows: Sequence[int]) -> None: ...
@many
def resize_identities(tx: Tx, collection: str, ids: Sequence[str]) -> list[tuple[str, int, bool]]: ...
@one
def erase_identities(tx: Tx, collection: str, ids: Sequence[str]) -> list[str]: ...


def write_step(tx: Tx, collection: Collection, step: Step, cause: str | None) -> None:
    """In the order in which its parts must run."""
    name, seq = collection.name, collection.seq
    if created := step.get("create_identities"):
        create_identities(tx, name, created, seq)
    if revised := step.get("revise_identities"):
        revise_identities(tx, name, revised)
    if leaving := step.get("leave_identities"):
        leave_identities(tx, name, leaving, seq, collection.history_floor)
    if joining := step.get("join_identities"):
        join_identities(tx, name, joining, seq)
    if clusters := step.get("set_clusters"):
        set_clusters(tx, name, clusters)
    if last_faces := step.get("remember_faces"):
        remember_faces(tx, name, last_faces)
    if described := step.get("forget_descriptions"):
        forget_descriptions(tx, name, described)
    if retired := step.get("retire_identities"):
        retire_identities(tx, name, retired, cause)
    if splits := step.get("record_splits"):
        record_splits(tx, name, splits, cause)
    if measures := step.get("score_identities"):
        score_identities(tx, name, measures)
    if scores := step.get("score_faces"):
        score_faces(tx, name, scores)
    if stale := step.get("mark_stale"):
        mark_stale(tx, name, stale)
