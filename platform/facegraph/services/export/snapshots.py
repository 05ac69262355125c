"""Reads a whole collection, in input order, as one run left it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from facegraph import store
from facegraph.services.core import Deps, audit_read, get_collection, read_one_run, same_run
from facegraph.store import Collection, Face, Interrupted, Tx
from facegraph.values import Document, Item
from facegraph.vectors import Vectors

PATIENCE_SECONDS = 3600.0
BATCH_ROWS = 5000


@dataclass(frozen=True)
class Contents:
    ids: list[str]
    identity_ids: list[str | None]  # None for a face that is ignored or not yet clustered
    vectors: Vectors
    metadata: list[Document]
    model: str | None
    evidence: list[tuple[bool, int]] | None  # for faces from photos: whether each is weak, and its photo or -1


def collection_snapshot(deps: Deps, name: str, *, actor: str) -> Contents:
    def read(tx: Tx, collection: Collection) -> Contents:
        ids, identity_ids, rows, metadata, evidence = [], [], [], [], []
        for face in scan_faces(tx, collection):
            ids.append(face.id)
            identity_ids.append(face.identity_id)
            rows.append(face.row)
            metadata.append(face.metadata)
            evidence.append((face.weak, face.photo))
        vectors = deps.folder(collection).vectors(collection.rows)[rows]
        if get_collection(tx, name).erasures != collection.erasures:
            raise Interrupted("A face was erased during the read. Try again.")
        return Contents(
            ids, identity_ids, vectors, metadata, collection.model, evidence if collection.has_evidence else None
        )

    snapshot = read_one_run(deps, name, read, PATIENCE_SECONDS)
    audit_read(deps, actor, "collection.snapshot", name, faces=len(snapshot.ids))
    return snapshot


def chosen_identities(
    tx: Tx, collection: Collection, min_size: int, named: bool
) -> tuple[dict[str, str], set[str] | None]:
    """All names by id, and the identities whose faces are exported, or None for all faces."""
    names = {id_: str(name) for name, id_ in store.core.named_identity_keys(tx, collection.name)}
    if not (min_size or named):
        return names, None
    found = store.core.large_identity_keys(tx, collection.name, "size", min_size, collection.identities)
    return names, {id_ for _, id_ in found if id_ in names or not named}


def scan_faces(tx: Tx, collection: Collection) -> Iterator[Face]:
    return scan(tx, collection, partial(store.export.faces_in_rows, tx, collection.name))


def scan(tx: Tx, collection: Collection, read: Callable[[int, int], list[Item]]) -> Iterator[Item]:
    """What `read` gives for each span of rows. Raises Interrupted as soon as a run publishes, so use read_one_run."""
    for first, end in collection.spans(BATCH_ROWS):
        found = read(first, end)
        if not same_run(collection, get_collection(tx, collection.name)):
            raise Interrupted("A run published during the read. Try again.")
        yield from found
